//! Serves the built page on loopback, for a preview.

use tiny_http::{Header, Response, Server};

use crate::shell::Result;
use crate::web;

const TYPES: [(&str, &str); 4] = [
    (".html", "text/html; charset=utf-8"),
    (".css", "text/css"),
    (".js", "text/javascript"),
    (".wasm", "application/wasm"),
];

/// Port 0 takes any that is free.
pub fn run(port: &str) -> Result {
    let number: u16 = port
        .parse()
        .map_err(|_| format!("the port is `{port}`, but must be a number up to 65535"))?;
    let server = Server::http(("127.0.0.1", number)).map_err(|cause| {
        format!("cannot listen on port {port}: {cause}; give another after --serve")
    })?;
    let port = server.server_addr().to_ip().map_or(number, |address| address.port());
    println!(
        "Serving http://127.0.0.1:{port}/ until Ctrl-C. For an Android phone: adb reverse tcp:{port} tcp:{port}"
    );
    for request in server.incoming_requests() {
        let name =
            Some(request.url().split('?').next().unwrap_or_default().trim_start_matches('/'))
                .filter(|name| !name.is_empty())
                .unwrap_or("index.html");
        // The folder is flat, so a name with anything else in it is not one of its files.
        let kind = TYPES.iter().find(|own| {
            name.ends_with(own.0)
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        });
        let response = match kind.and_then(|kind| {
            Some((
                std::fs::read(web::folder().join(name)).ok()?,
                Header::from_bytes("Content-Type", kind.1).ok()?,
            ))
        }) {
            Some((bytes, header)) => Response::from_data(bytes).with_header(header),
            None => Response::from_string("not found").with_status_code(404),
        };
        // A browser that has gone away is no error.
        let _ = request.respond(response);
    }
    Ok(())
}
