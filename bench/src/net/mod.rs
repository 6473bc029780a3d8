//! Just enough of each protocol, over the same buffered socket, so that no side pays for a heavier client.

mod endpoint;
pub mod grpc;
pub mod http;
pub mod resp;
mod wire;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

pub use endpoint::{Endpoint, Stream};
pub use wire::Wire;

/// A loopback address for a server that cannot choose its own port.
pub fn free_address() -> std::io::Result<SocketAddr> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()
}
