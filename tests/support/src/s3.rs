//! A real S3-compatible store on free loopback ports: SeaweedFS.

use std::fs::File;
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::{PATIENCE, Process, checkout, skip, succeeds};

const CREDENTIALS: [(&str, &str); 2] =
    [("AWS_ACCESS_KEY_ID", "test"), ("AWS_SECRET_ACCESS_KEY", "test-secret")];
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// It makes a bucket when that is first written to.
#[derive(Debug)]
pub struct S3 {
    port: u16,
    _process: Process,
    _dir: TempDir,
}

impl S3 {
    /// `None`, with a visible skip, where there is no `weed`. `.ci/run` installs one in `.cache`.
    pub fn start() -> Option<Self> {
        let places = [checkout().join(".cache/seaweedfs/bin/weed"), "weed".into()];
        let program = places.into_iter().find(|it| succeeds(Command::new(it).arg("version")));
        let mut command = Command::new(program.or_else(|| skip("there is no weed, of SeaweedFS"))?);
        command.args([
            "server",
            "-s3",
            "-dir=.",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-s3.port.iceberg=0",
        ]);
        command.args([
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.volumeSizeLimitMB=64",
        ]);
        let free = [(); 8].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports = free.map(|listener| listener.local_addr().unwrap().port());
        for (part, ports) in ["s3", "master", "volume", "filer"].into_iter().zip(ports.chunks(2)) {
            command.args([
                format!("-{part}.port={}", ports[0]),
                format!("-{part}.port.grpc={}", ports[1]),
            ]);
        }
        let dir = tempfile::tempdir().unwrap();
        let log = File::create(dir.path().join("log")).unwrap();
        let mut process = Process::start(command.envs(CREDENTIALS).current_dir(&dir).stderr(log));
        let started = Instant::now();
        while TcpStream::connect(("127.0.0.1", ports[0])).is_err() {
            let is_starting = process.ended().is_none() && started.elapsed() < PATIENCE;
            assert!(is_starting, "{}", std::fs::read_to_string(dir.path().join("log")).unwrap());
            std::thread::sleep(POLL_INTERVAL);
        }
        Some(Self { port: ports[0], _process: process, _dir: dir })
    }

    /// The variables by which a client finds it.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let place = [
            ("AWS_ENDPOINT", format!("http://127.0.0.1:{}", self.port)),
            ("AWS_ALLOW_HTTP", "true".into()),
        ];
        CREDENTIALS.into_iter().map(|(name, value)| (name, value.into())).chain(place).collect()
    }
}
