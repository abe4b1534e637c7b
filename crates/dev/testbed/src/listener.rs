//! A loopback server with a thread for each connection.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::os::fd::AsRawFd;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use nix::sys::socket;

type Connections = Arc<Mutex<HashMap<usize, TcpStream>>>;

/// Serves connections until it is dropped, and then hangs up on them.
#[derive(Debug)]
pub struct Listener {
    socket: Arc<TcpListener>,
    port: u16,
    open: Connections,
}

impl Listener {
    /// Listens on a free port. A connection is closed when `serve` returns, with an error or not.
    pub fn start(
        serve: impl Fn(&TcpStream) -> io::Result<()> + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let socket = Arc::new(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?);
        let port = socket.local_addr()?.port();
        let listener = Self {
            socket: Arc::clone(&socket),
            port,
            open: Connections::default(),
        };
        let (open, serve) = (Arc::clone(&listener.open), Arc::new(serve));
        thread::spawn(move || -> io::Result<()> {
            for (number, stream) in socket.incoming().enumerate() {
                let stream = stream?;
                lock(&open).insert(number, stream.try_clone()?);
                let (open, serve) = (Arc::clone(&open), Arc::clone(&serve));
                thread::spawn(move || {
                    let _ = stream.set_nodelay(true).and_then(|()| serve(&stream));
                    lock(&open).remove(&number);
                    let _ = stream.shutdown(Shutdown::Both);
                });
            }
            Ok(())
        });
        Ok(listener)
    }

    /// Its port on 127.0.0.1.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Ends every open connection. New ones are still taken.
    pub fn hang_up(&self) {
        for (_, stream) in lock(&self.open).drain() {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        // This wakes the accepting thread with an error.
        let _ = socket::shutdown(self.socket.as_raw_fd(), socket::Shutdown::Both);
        self.hang_up();
    }
}

/// A panic in one connection's thread, as from a test's closure, should not hide behind another.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
