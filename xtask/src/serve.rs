//! Serves the built page for a preview, on loopback unless more is asked for.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};

use qrcode::QrCode;
use qrcode::render::unicode::Dense1x2;

use crate::shell::{self, Result, command};
use crate::web;

const TYPES: [(&str, &str); 4] = [
    (".html", "text/html; charset=utf-8"),
    (".css", "text/css"),
    (".js", "text/javascript"),
    (".wasm", "application/wasm"),
];

pub struct Options {
    /// 0 takes any that is free.
    port: u16,
    is_on_lan: bool,
    opens_android: bool,
}

/// Light modules on a terminal of any colour.
fn qr_code(address: &str) -> Result<String> {
    let code = QrCode::new(address).map_err(|cause| cause.to_string())?;
    let lines = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    Ok(lines.lines().map(|line| format!("\x1b[97;40m{line}\x1b[0m\n")).collect())
}

/// This machine's addresses on its networks, with private ones first.
fn lan_addresses(port: u16) -> Result<Vec<String>> {
    let interfaces =
        if_addrs::get_if_addrs().map_err(|cause| format!("cannot list the networks: {cause}"))?;
    let mut all = Vec::from_iter(interfaces.iter().filter_map(|own| match own.ip() {
        std::net::IpAddr::V4(ip) if !ip.is_loopback() && !ip.is_link_local() => Some(ip),
        _ => None,
    }));
    all.sort_by_key(|ip| (!ip.is_private(), ip.octets()[0] != 192));
    Ok(all.iter().map(|ip| format!("http://{ip}:{port}/")).collect())
}

impl Options {
    pub fn parse(arguments: &[&str]) -> Result<Self> {
        let mut own = Self { port: 8000, is_on_lan: false, opens_android: false };
        for &argument in arguments {
            match argument {
                "--lan" => own.is_on_lan = true,
                "--android" => own.opens_android = true,
                port => {
                    own.port = port.parse().map_err(|_| {
                        format!("`{port}` must be --lan, --android, or a port up to 65535")
                    })?;
                }
            }
        }
        Ok(own)
    }

    pub fn run(self) -> Result {
        let host = if self.is_on_lan { "0.0.0.0" } else { "127.0.0.1" };
        let server = TcpListener::bind((host, self.port)).map_err(|cause| {
            format!("cannot listen on port {}: {cause}; give another after --serve", self.port)
        })?;
        let port = server.local_addr().map_or(self.port, |address| address.port());
        let local = format!("http://localhost:{port}/");
        if self.opens_android {
            let view = format!("shell am start -a android.intent.action.VIEW -d {local}");
            for arguments in [format!("reverse tcp:{port} tcp:{port}"), view] {
                shell::output(&mut command("adb", &arguments)).map_err(|cause| {
                    format!("{}. Plug in one phone, with USB debugging on", cause.trim())
                })?;
            }
        }
        let advice = if self.is_on_lan {
            let all = lan_addresses(port)?;
            format!(
                "{}Anyone on this network can open {}. Over plain HTTP a phone has no WebGPU and no tilt, so it plays and \
                 measures only its CPU. For those, use --android, or publish the page: see docs/web.md.",
                qr_code(all.first().ok_or("this machine is on no network")?)?,
                all.join(" or ")
            )
        } else if self.opens_android {
            format!("{}The phone has opened {local}, which this code holds too.", qr_code(&local)?)
        } else {
            "Only this machine can reach it. For a phone, add --android if it is plugged in, or --lan for a QR code.".to_owned()
        };
        println!("Serving http://127.0.0.1:{port}/ until Ctrl-C.\n{advice}");
        // A browser opens several connections at once, and leaves some idle, so each has its own thread.
        for stream in server.incoming().flatten() {
            // A browser that has gone away is no error.
            std::thread::spawn(move || drop(answer(stream)));
        }
        Ok(())
    }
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
