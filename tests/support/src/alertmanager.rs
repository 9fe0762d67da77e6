//! A real Alertmanager on a free loopback port.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::{PATIENCE, Process, program};

const CONFIG: &str = "route: {receiver: nobody}\nreceivers: [{name: nobody}]\n";
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub struct Alertmanager {
    address: String,
    _process: Process,
    _dir: TempDir,
}

impl Alertmanager {
    /// `None`, with a visible skip, where there is none.
    pub fn start() -> Option<Self> {
        let mut command = Command::new(program(&["prometheus-alertmanager", "alertmanager"])?);
        let (dir, (log, writer)) = (tempfile::tempdir().unwrap(), io::pipe().unwrap());
        std::fs::write(dir.path().join("config.yml"), CONFIG).unwrap();
        command.args(["--config.file=config.yml", "--storage.path=data"]);
        command.args(["--web.listen-address=127.0.0.1:0", "--cluster.listen-address="]);
        let process = Process::start(command.current_dir(&dir).stderr(writer));
        // It holds the pipe's other end, which must close if the program ends.
        drop(command);
        let mut lines = BufReader::new(log).lines().map_while(Result::ok);
        let address = lines.find_map(|line| {
            let (_, after) = line.split_once("Listening on")?.1.split_once("address=")?;
            after.split(' ').next().map(str::to_owned)
        });
        std::thread::spawn(move || lines.count());
        Some(Self { address: address.expect("it listens"), _process: process, _dir: dir })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Its firing alerts, each with `labels` and `annotations`, once they are as wanted.
    #[track_caller]
    pub fn firing_once(&self, wanted: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let started = Instant::now();
        loop {
            let firing = self.firing();
            if wanted(&firing) {
                return firing;
            }
            assert!(started.elapsed() < PATIENCE, "Alertmanager still has {firing:?}");
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn firing(&self) -> Vec<Value> {
        let (mut socket, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        socket.write_all(b"GET /api/v2/alerts HTTP/1.0\r\n\r\n").unwrap();
        socket.read_to_string(&mut reply).unwrap();
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}
