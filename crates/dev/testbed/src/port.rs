//! Loopback ports that nobody else can take.

use std::io;
use std::net::{Ipv4Addr, TcpStream};
use std::os::fd::{AsRawFd, OwnedFd};

use nix::sys::socket::{self, AddressFamily, SockFlag, SockType, SockaddrIn, sockopt};

/// A port that is set aside for a server.
///
/// Finding a free port and then letting go of it is a race. This keeps a socket bound that never
/// listens: Linux then offers the port to nobody, yet lets a server that sets `SO_REUSEADDR` (all
/// do) bind it by number. Until one does, connections are refused, as by a server that is down.
#[derive(Debug)]
pub struct Port {
    number: u16,
    _holder: OwnedFd,
}

impl Port {
    /// Sets a free port aside.
    pub fn reserve() -> io::Result<Self> {
        let holder = socket::socket(
            AddressFamily::Inet,
            SockType::Stream,
            SockFlag::SOCK_CLOEXEC,
            None,
        )?;
        socket::bind(holder.as_raw_fd(), &SockaddrIn::new(127, 0, 0, 1, 0))?;
        socket::setsockopt(&holder, sockopt::ReuseAddr, &true)?;
        let address: SockaddrIn = socket::getsockname(holder.as_raw_fd())?;
        Ok(Self {
            number: address.port(),
            _holder: holder,
        })
    }

    /// Its number, on 127.0.0.1.
    pub fn number(&self) -> u16 {
        self.number
    }

    pub(crate) fn is_listening(&self) -> bool {
        connect(self.number).is_ok()
    }
}

pub(crate) fn connect(port: u16) -> io::Result<TcpStream> {
    let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    stream.set_nodelay(true)?;
    Ok(stream)
}
