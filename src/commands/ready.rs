use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context as _;
use clap::Args;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Outcome;
use crate::Context;
use crate::print::{plain, wrong_usage};

const REPLY_TIME: Duration = Duration::from_secs(5);
const REPLY_BYTES: u64 = 16 << 10;

#[derive(Args, Serialize, Deserialize)]
#[command(
    after_help = "The exit status is 1 when it is not.\nExample: vppflow ready --metrics 127.0.0.1:9464"
)]
pub struct Ready {
    /// Where the worker serves /readyz
    #[arg(long, value_name = "ADDRESS")]
    metrics: Option<SocketAddr>,
}

impl Ready {
    pub fn run(self, Context { out, settings }: &Context) -> Outcome {
        let address = settings.under(self)?.metrics.ok_or_else(|| {
            wrong_usage("give --metrics ADDRESS, the same as the worker was started with")
        })?;
        let reply = ask(address).with_context(|| format!("no worker answers at {address}"))?;
        let fault = match (reply.split(' ').nth(1), reply.split_once("\r\n\r\n")) {
            (Some("200"), Some((_, "ok\n"))) => None,
            (Some("503"), Some((_, fault))) => Some(fault.trim_end()),
            _ => anyhow::bail!("what answers at {address} is not a worker's --metrics address"),
        };
        out.either(&json!({"ready": fault.is_none(), "reason": fault}), || {
            fault.map_or("Ready.".into(), |fault| format!("Not ready: {}", plain(fault)))
        })?;
        Ok(if fault.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn ask(address: SocketAddr) -> io::Result<String> {
    let mut socket = TcpStream::connect_timeout(&address, REPLY_TIME)?;
    socket.set_read_timeout(Some(REPLY_TIME))?;
    socket.write_all(b"GET /readyz HTTP/1.0\r\n\r\n")?;
    io::read_to_string(socket.take(REPLY_BYTES))
}
