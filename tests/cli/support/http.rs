//! A small HTTP server on loopback. It serves one request on each connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::Arc;
use std::thread;

use openssl::ssl::{SslAcceptor, SslFiletype, SslMethod, SslStream};

use super::api::Api;

pub type Request = http::Request<Vec<u8>>;

/// Serves until the test process ends. Returns the server's URL.
pub fn serve(handle: impl Fn(Request, &mut TcpStream) -> io::Result<()> + Send + Sync + 'static) -> String {
    listen("http", move |mut stream| handle(read_request(&mut stream)?, &mut stream).ok())
}

/// Like [`serve`], with the server certificate from a control plane's folder.
pub fn serve_tls(
    folder: &Path,
    handle: impl Fn(Request, &mut SslStream<TcpStream>) -> io::Result<()> + Send + Sync + 'static,
) -> String {
    let mut acceptor = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls_server()).unwrap();
    acceptor.set_certificate_chain_file(folder.join("server.crt")).unwrap();
    acceptor.set_private_key_file(folder.join("server.key"), SslFiletype::PEM).unwrap();
    let acceptor = acceptor.build();
    listen("https", move |stream| {
        let mut stream = acceptor.accept(stream).ok()?;
        handle(read_request(&mut stream)?, &mut stream).ok()
    })
}

fn listen(scheme: &str, handle: impl Fn(TcpStream) -> Option<()> + Send + Sync + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("{scheme}://{}", listener.local_addr().unwrap());
    let handle = Arc::new(handle);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let handle = Arc::clone(&handle);
            let _ = stream.set_nodelay(true);
            thread::spawn(move || handle(stream));
        }
    });
    url
}

fn read_request(stream: impl Read) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut start = head.first()?.split(' ');
    let mut request = http::Request::builder().method(start.next()?).uri(start.next()?);
    for (name, value) in head[1..].iter().filter_map(|line| line.split_once(':')) {
        request = request.header(name, value.trim());
    }
    let length = request.headers_ref()?.get("content-length").and_then(|value| value.to_str().ok()?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    request.body(body).ok()
}

pub fn write_head(stream: &mut impl Write, status: u16, headers: &[(&str, &str)]) -> io::Result<()> {
    let headers: String = headers.iter().flat_map(|(name, value)| [name, ": ", value, "\r\n"]).collect();
    stream.write_all(format!("HTTP/1.1 {status} Status\r\nconnection: close\r\n{headers}\r\n").as_bytes())
}

pub fn respond(stream: &mut impl Write, status: u16, headers: &[(&str, &str)], body: &str) -> io::Result<()> {
    write_head(stream, status, &[headers, &[("content-length", &body.len().to_string())]].concat())?;
    stream.write_all(body.as_bytes())
}

/// Passes the request on. With `cut`, it hangs up halfway through the answer's first chunk.
pub fn forward(api: &Api, mut request: Request, stream: &mut impl Write, cut: bool) -> io::Result<()> {
    request.headers_mut().remove("host");
    let answer = api.send(request).map_err(io::Error::other)?;
    let passed = answer
        .head
        .headers
        .iter()
        .filter(|(name, _)| ["content-type", "warning", "retry-after"].contains(&name.as_str()));
    let mut headers: Vec<_> = passed.map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect();
    headers.push(("transfer-encoding", "chunked"));
    write_head(stream, answer.head.status.as_u16(), &headers)?;
    for chunk in answer.filter(|chunk| !chunk.is_empty()) {
        let framed = [format!("{:x}\r\n", chunk.len()).as_bytes(), &chunk, b"\r\n"].concat();
        if cut {
            return stream.write_all(&framed[..framed.len() / 2]);
        }
        stream.write_all(&framed)?;
    }
    stream.write_all(b"0\r\n\r\n")
}
