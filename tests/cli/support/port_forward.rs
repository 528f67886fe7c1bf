//! The kubelet's end of a port-forward. Every pod's ports are those of this machine's loopback.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};
use tungstenite::handshake::derive_accept_key;
use tungstenite::protocol::Role;
use tungstenite::{Error, Message, WebSocket};

use super::http::{Request, serve_tls};
use super::objects::{With, node};
use super::plane::Plane;

const POLL: Option<Duration> = Some(Duration::from_millis(2));
const DATA: u8 = 0;
const ERROR: u8 = 1;

/// A node that takes no pods unasked, and whose kubelet forwards ports.
pub fn node_that_forwards(plane: &Plane, name: &str) -> Value {
    let url = serve_tls(&plane.folder, |request, stream| answer(&request, stream.get_ref().try_clone()?, stream));
    let port: u16 = url.rsplit(':').next().unwrap().parse().unwrap();
    node(name, "8", "8Gi").with(json!({
        "spec": {"taints": [{"key": "stores", "effect": "NoSchedule"}]},
        "status": {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
        },
    }))
}

/// `socket` is the one under `stream`.
pub fn answer(request: &Request, socket: TcpStream, mut stream: impl Read + Write) -> io::Result<()> {
    let port: u16 = request.uri().query().unwrap().rsplit('=').next().unwrap().parse().unwrap();
    let key = derive_accept_key(request.headers()["sec-websocket-key"].as_bytes());
    let head = format!(
        "HTTP/1.1 101 Switching Protocols\r\nconnection: Upgrade\r\nupgrade: websocket\r\nsec-websocket-accept: {key}\r\n\
         sec-websocket-protocol: v4.channel.k8s.io\r\n\r\n"
    );
    stream.write_all(head.as_bytes())?;
    let mut client = WebSocket::from_raw_socket(stream, Role::Server, None);
    let frame = |channel: u8, bytes: &[u8]| Message::binary([&[channel], bytes].concat());
    for channel in [DATA, ERROR] {
        client.send(frame(channel, &port.to_le_bytes())).map_err(io::Error::other)?;
    }
    match TcpStream::connect(("127.0.0.1", port)) {
        Err(_) => client.send(frame(ERROR, b"error forwarding port: connection refused")).map_err(io::Error::other)?,
        Ok(mut pod) => {
            socket.set_read_timeout(POLL)?;
            pod.set_read_timeout(POLL)?;
            let mut buffer = vec![0; 1 << 16];
            loop {
                match client.read() {
                    Ok(Message::Binary(bytes)) => pod.write_all(&bytes[1..])?,
                    Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => {}
                    _ => return Ok(()),
                }
                match pod.read(&mut buffer) {
                    Ok(length @ 1..) => client.send(frame(DATA, &buffer[..length])).map_err(io::Error::other)?,
                    Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                    _ => break,
                }
            }
        }
    }
    client.close(None).map_err(io::Error::other)
}
