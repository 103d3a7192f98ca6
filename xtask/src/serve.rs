//! Serves the built page on loopback, for a preview.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};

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
    let server = TcpListener::bind(("127.0.0.1", number)).map_err(|cause| {
        format!("cannot listen on port {port}: {cause}; give another after --serve")
    })?;
    let port = server.local_addr().map_or(number, |address| address.port());
    println!(
        "Serving http://127.0.0.1:{port}/ until Ctrl-C. For an Android phone: adb reverse tcp:{port} tcp:{port}"
    );
    // A browser opens several connections at once, and leaves some idle, so each has its own thread.
    for stream in server.incoming().flatten() {
        // A browser that has gone away is no error.
        std::thread::spawn(move || drop(answer(stream)));
    }
    Ok(())
}

/// The type and the contents of the file that a request names.
fn file(target: &str) -> Option<(&'static str, Vec<u8>)> {
    let name = Some(target.split('?').next()?.trim_start_matches('/'));
    let name = name.filter(|name| !name.is_empty()).unwrap_or("index.html");
    // The folder is flat, so a name with anything else in it is not one of its files.
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let kind = TYPES.iter().find(|own| is_plain && name.ends_with(own.0))?;
    Some((kind.1, std::fs::read(web::folder().join(name)).ok()?))
}

fn answer(mut stream: TcpStream) -> io::Result<()> {
    let (mut head, mut length) = (vec![0; 1 << 16], 0);
    let found = loop {
        let count = stream.read(&mut head[length..])?;
        length += count;
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut request = httparse::Request::new(&mut headers);
        if request.parse(&head[..length]).map_err(io::Error::other)?.is_complete() {
            break request.path.and_then(file);
        } else if count == 0 {
            return Ok(());
        }
    };
    let status = if found.is_some() { "200 OK" } else { "404 Not Found" };
    let (kind, body) = found.unwrap_or(("text/plain", b"not found".into()));
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all(&[head.into_bytes(), body].concat())
}
