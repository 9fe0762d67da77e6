//! One nats-server or a cluster, whose members come back at the same address after they are killed.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use tokio::net::TcpSocket;
use tokio::runtime::Handle;
use vppflow_runtime::local::LocalServer;
use vppflow_test_support::{node_settings, signal};

pub struct Servers {
    program: PathBuf,
    runtime: Handle,
    /// More lines for each one's configuration.
    more: String,
    nodes: Vec<Node>,
}

struct Node {
    dir: PathBuf,
    clients: Port,
    routes: Port,
    running: Option<LocalServer>,
}

/// A free port. Linux lets a server listen on it while we keep others from being given it.
struct Port {
    address: SocketAddr,
    _held: Option<TcpSocket>,
}

impl Port {
    fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let address = socket.local_addr().unwrap();
        Self { address, _held: cfg!(target_os = "linux").then_some(socket) }
    }
}

impl Servers {
    /// Each is named by its number, and keeps its data in `dir/nats-<number>`.
    pub fn start(program: PathBuf, runtime: &Handle, dir: &Path, count: usize, more: &str) -> Self {
        let node = |number| Node {
            dir: dir.join(format!("nats-{number}")),
            clients: Port::reserve(),
            routes: Port::reserve(),
            running: None,
        };
        let nodes = (0..count).map(node).collect();
        let mut servers = Self { program, runtime: runtime.clone(), more: more.into(), nodes };
        servers.revive();
        servers
    }

    pub const fn count(&self) -> usize {
        self.nodes.len()
    }

    pub fn urls(&self) -> String {
        let urls = self.nodes.iter().map(|node| format!("nats://{}", node.clients.address));
        urls.collect::<Vec<_>>().join(",")
    }

    pub fn kill(&mut self, number: usize) {
        self.nodes[number].running = None;
    }

    pub fn kill_all(&mut self) {
        (0..self.count()).for_each(|number| self.kill(number));
    }

    pub fn signal(&self, number: usize, name: &str) {
        signal(self.nodes[number].running.as_ref().expect("it is running").pid(), name);
    }

    /// Starts those that are not running.
    pub fn revive(&mut self) {
        let routes: Vec<_> = self.nodes.iter().map(|node| node.routes.address).collect();
        for (number, node) in self.nodes.iter_mut().enumerate() {
            if node.running.is_some() {
                continue;
            }
            let settings = format!("{}\n{}", node_settings(number, &routes), self.more);
            let port = Some(node.clients.address.port());
            let server = LocalServer::start_with(&self.program, &node.dir, port, &settings);
            node.running = Some(self.runtime.block_on(server).unwrap());
        }
    }
}
