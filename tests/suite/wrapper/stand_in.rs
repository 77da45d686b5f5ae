//! Servers that stand in for a hub, a collector or an app.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

/// Takes connections for as long as the listener lives, and never answers. Gives its `HOST:PORT` too.
pub fn silent() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

/// The URL of a server that answers every request with `status`.
pub fn answering(status: Arc<AtomicU16>) -> String {
    let (listener, address) = silent();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = stream.read(&mut [0; 4096]);
            let status = status.load(Ordering::Relaxed);
            let _ = write!(stream, "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
            // Closing with a body unread would reset the connection.
            let _ = std::io::copy(&mut stream, &mut std::io::sink());
        }
    });
    format!("http://{address}")
}
