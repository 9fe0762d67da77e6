//! What joins nats-servers into a cluster.

use std::net::SocketAddr;

/// The settings of one of the servers that hear each other at `routes`. It is named by its number.
pub fn node_settings(number: usize, routes: &[SocketAddr]) -> String {
    let name = format!("server_name: \"{number}\"\n");
    if routes.len() == 1 {
        return name;
    }
    let listen = routes[number];
    let routes: Vec<String> = routes.iter().map(|at| format!("nats://{at}")).collect();
    format!("{name}cluster {{ name: test, listen: \"{listen}\", routes: {routes:?} }}")
}
