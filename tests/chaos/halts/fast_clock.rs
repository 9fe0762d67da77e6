//! A server's clock cannot be set, so this stands before one and shows its inputs an hour ahead.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread::spawn;

const HOUR_NANOS: u64 = 3_600_000_000_000;
/// A delivery's time is in the subject for its ack, and is the only number of this length there.
const TIME_DIGITS: usize = 19;

pub struct FastClock(SocketAddr);

impl FastClock {
    pub fn before(server_url: &str) -> Self {
        let server = server_url.trim_start_matches("nats://").to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(&server).unwrap();
                let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
                spawn(move || {
                    (io::copy(&mut from, &mut to).ok(), to.shutdown(Shutdown::Both).ok())
                });
                spawn(move || pass_on(server, client).ok());
            }
        });
        Self(address)
    }

    pub fn url(&self) -> String {
        format!("nats://{}", self.0)
    }
}

fn pass_on(server: TcpStream, mut client: TcpStream) -> io::Result<()> {
    let (mut server, mut line) = (BufReader::new(server), String::new());
    client.set_nodelay(true)?;
    while server.read_line(&mut line)? > 0 {
        let is_input = line.contains(" $JS.ACK.") && line.contains(".VPP_IN.");
        let later = |token: &str| match token.parse::<u64>() {
            Ok(time) if is_input && token.len() == TIME_DIGITS => (time + HOUR_NANOS).to_string(),
            _ => token.to_owned(),
        };
        client.write_all(Vec::from_iter(line.split('.').map(later)).join(".").as_bytes())?;
        if line.starts_with("MSG ") || line.starts_with("HMSG ") {
            let bytes: u64 = line.split_whitespace().last().unwrap().parse().unwrap();
            io::copy(&mut server.by_ref().take(bytes + "\r\n".len() as u64), &mut client)?;
        }
        line.clear();
    }
    Ok(())
}
