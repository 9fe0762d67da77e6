//! A line between clients and a server on loopback, which can be slow or lose what the server says.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

const PACKET_BYTES: usize = 16 << 10;

#[derive(Debug)]
pub struct Line {
    address: SocketAddr,
    state: Arc<State>,
}

#[derive(Debug, Default)]
struct State {
    bits_per_second: Option<u32>,
    connections: AtomicUsize,
    /// For each connection, whether what the server sends is dropped.
    is_muted: Mutex<Vec<Arc<AtomicBool>>>,
}

impl Line {
    /// To that port. A rate holds for each connection, in each direction.
    pub fn to(port: u16, bits_per_second: Option<u32>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port is free");
        let address = listener.local_addr().unwrap();
        let state = Arc::new(State { bits_per_second, ..State::default() });
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                // Where the server is away, the client finds its connection closed.
                drop(shared.connect(client, port));
            }
        });
        Self { address, state }
    }

    pub const fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("nats://{}", self.address)
    }

    /// How many connections have been made.
    pub fn connections(&self) -> usize {
        self.state.connections.load(SeqCst)
    }

    /// The clients that are connected now are still heard, but hear nothing more.
    pub fn mute(&self) {
        self.state.is_muted.lock().unwrap().iter().for_each(|muted| muted.store(true, SeqCst));
    }
}

impl State {
    fn connect(&self, client: TcpStream, port: u16) -> io::Result<()> {
        let (server, rate) = (TcpStream::connect(("127.0.0.1", port))?, self.bits_per_second);
        let is_muted = Arc::new(AtomicBool::new(false));
        self.is_muted.lock().unwrap().push(Arc::clone(&is_muted));
        self.connections.fetch_add(1, SeqCst);
        let up = (client.try_clone()?, server.try_clone()?, Arc::default());
        for (from, to, is_muted) in [up, (server, client, is_muted)] {
            to.set_nodelay(true)?;
            thread::spawn(move || {
                drop(carry(&from, &to, rate, &is_muted));
                to.shutdown(Shutdown::Both)
            });
        }
        Ok(())
    }
}

fn carry(
    mut from: &TcpStream,
    mut to: &TcpStream,
    bits_per_second: Option<u32>,
    is_muted: &AtomicBool,
) -> io::Result<()> {
    let mut packet = [0; PACKET_BYTES];
    while let bytes @ 1.. = from.read(&mut packet)? {
        if let Some(rate) = bits_per_second {
            thread::sleep(Duration::from_secs(8 * bytes as u64) / rate);
        }
        if !is_muted.load(SeqCst) {
            to.write_all(&packet[..bytes])?;
        }
    }
    Ok(())
}
