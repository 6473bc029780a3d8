//! Ports that stay a test's own while their server is down.

use std::{net::SocketAddr, os::fd::OwnedFd};

use rustix::net::{self, AddressFamily, SocketFlags, SocketType};

/// A loopback port that is bound, but not listened on. Linux gives it to no other test and no outgoing connection,
/// yet lets a server that sets `SO_REUSEADDR` listen there, as all of ours do.
pub struct Port {
    pub(crate) socket: OwnedFd,
    number: u16,
}

impl Port {
    pub fn reserve() -> Self {
        let socket = net::socket_with(AddressFamily::INET, SocketType::STREAM, SocketFlags::CLOEXEC, None).unwrap();
        net::bind(&socket, &SocketAddr::from(([127, 0, 0, 1], 0))).unwrap();
        net::sockopt::set_socket_reuseaddr(&socket, true).unwrap();
        let number = SocketAddr::try_from(net::getsockname(&socket).unwrap()).unwrap().port();
        Self { socket, number }
    }

    pub fn number(&self) -> u16 {
        self.number
    }

    /// Such as `127.0.0.1:40000`.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.number)
    }
}

#[test]
fn a_reserved_port_refuses_connections_except_while_a_server_listens_there() {
    use std::net::{TcpListener, TcpStream};
    let port = Port::reserve();
    assert_eq!(TcpStream::connect(port.address()).unwrap_err().kind(), std::io::ErrorKind::ConnectionRefused);
    let _server = TcpListener::bind(port.address()).unwrap();
    TcpStream::connect(port.address()).unwrap();
}
