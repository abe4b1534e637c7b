//! Confinement holds for one thread, so each attempt gets its own. Every refusal is first shown
//! not to happen to a free thread.

use std::fs::{self, File};
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{self as unix, UnixListener, UnixStream};
use std::process::{Command, Stdio};
use std::thread;

use landlock::{ABI, Access, AccessFs, LandlockStatus, Ruleset, RulesetAttr};
use nix::libc::{self, EACCES, ENOSYS, EPERM};
use socket2::{Domain, Protocol, Socket, Type};

use super::*;

fn on_a_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

/// The error number that an attempt ends with, if it fails.
fn errno<T>(outcome: io::Result<T>) -> Option<i32> {
    outcome
        .err()
        .map(|error| error.raw_os_error().unwrap_or(-1))
}

fn confined<T>(needs: &Needs, attempt: impl FnOnce() -> io::Result<T> + Send) -> Option<i32> {
    on_a_thread(|| {
        confine(needs).seccomp.unwrap();
        errno(attempt())
    })
}

#[track_caller]
fn assert_refused<T>(needs: &Needs, with: i32, attempt: impl Fn() -> io::Result<T> + Sync) {
    assert_eq!(errno(attempt()), None, "the control");
    assert_eq!(confined(needs, &attempt), Some(with));
}

fn skipped_before(version: ABI) -> bool {
    let status = on_a_thread(|| {
        let ruleset = Ruleset::default().handle_access(AccessFs::from_all(ABI::V1));
        ruleset.unwrap().create().unwrap().restrict_self().unwrap()
    });
    let has_it = matches!(status.landlock, LandlockStatus::Available { effective_abi, .. } if effective_abi >= version);
    if !has_it {
        orga_testbed::skip(format!("this kernel has no Landlock {version:?}"));
    }
    !has_it
}

fn server() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

fn client_of(address: SocketAddr) -> Needs {
    Needs {
        ports: vec![address.port()],
        ..Needs::default()
    }
}

#[test]
fn tcp_reaches_the_declared_port_and_no_other() {
    if skipped_before(ABI::V4) {
        return;
    }
    let ((_own, own), (_other, other)) = (server(), server());
    let needs = client_of(own);
    let by_name = || TcpStream::connect(("localhost", own.port()));
    assert_eq!(confined(&needs, by_name), None);
    assert_refused(&needs, EACCES, || TcpStream::connect(other));
    assert_refused(&needs, EACCES, || TcpListener::bind("127.0.0.1:0"));
}

#[test]
fn the_ways_round_the_port_rules_are_closed() {
    let ((_own, own), (_other, other)) = (server(), server());
    let needs = client_of(own);
    let tcp = || Socket::new(Domain::IPV4, Type::STREAM, None);
    let open = |domain, kind, protocol| {
        Socket::new(domain, kind, Some(Protocol::from(protocol))).map(drop)
    };
    let attempts: [&(dyn Fn() -> io::Result<()> + Sync); 6] = [
        &|| open(Domain::IPV4, Type::STREAM, libc::IPPROTO_MPTCP),
        &|| open(Domain::IPV6, Type::STREAM, libc::IPPROTO_MPTCP),
        &|| open(Domain::IPV4, Type::STREAM, libc::IPPROTO_SCTP),
        &|| open(Domain::IPV4, Type::RAW, libc::IPPROTO_TCP),
        &|| tcp()?.listen(1),
        &|| {
            tcp()?
                .send_to_with_flags(b"x", &other.into(), libc::MSG_FASTOPEN)
                .map(drop)
        },
    ];
    for attempt in attempts {
        // A kernel may lack one of these, but then says so with another number.
        assert_ne!(errno(attempt()), Some(ENOSYS));
        assert_eq!(confined(&needs, attempt), Some(ENOSYS));
    }
}

#[test]
fn calling_a_daemon_opens_no_way_to_the_network() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("daemon.sock");
    let (_daemon, (_server, address)) = (UnixListener::bind(&path).unwrap(), server());
    let needs = Needs {
        daemons: vec![folder.path().to_owned()],
        ..Needs::default()
    };
    assert_eq!(confined(&needs, || UnixStream::connect(&path)), None);
    assert_refused(&Needs::default(), ENOSYS, || UnixStream::connect(&path));
    assert_refused(&needs, ENOSYS, || TcpStream::connect(address));
}

#[test]
fn udp_reaches_no_undeclared_port() {
    if skipped_before(ABI::V10) {
        return;
    }
    let other = UdpSocket::bind("127.0.0.1:0").unwrap();
    let other = other.local_addr().unwrap();
    let send = || UdpSocket::bind("127.0.0.1:0")?.send_to(b"x", other);
    assert_eq!(confined(&client_of(other), send), None);
    let needs = Needs {
        ports: vec![993],
        ..Needs::default()
    };
    assert_refused(&needs, EACCES, send);
}

#[test]
fn without_a_port_there_is_no_network() {
    let (_server, address) = server();
    let needs = Needs::default();
    assert_refused(&needs, ENOSYS, || TcpStream::connect(address));
    assert_refused(&needs, ENOSYS, || UdpSocket::bind("127.0.0.1:0"));
    assert_refused(&needs, ENOSYS, || {
        Socket::new(Domain::UNIX, Type::STREAM, None)
    });
    assert_eq!(
        confined(&client_of(address), || ("localhost", 1).to_socket_addrs()),
        None
    );
}

#[test]
fn files_are_kept_in_the_state_folder_alone() {
    if skipped_before(ABI::V3) {
        return;
    }
    let (state, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (own, other) = (state.path().join("own"), elsewhere.path().join("other"));
    let needs = Needs {
        state: Some(state.path().to_owned()),
        ports: vec![993],
        ..Needs::default()
    };
    let keep = || {
        fs::write(&own, "x")
            .and(fs::read(&own))
            .and(fs::remove_file(&own))
    };
    assert_eq!(confined(&needs, keep), None);
    assert_refused(&needs, EACCES, || fs::write(&other, "x"));
    assert_refused(&needs, EACCES, || fs::read(&other));
    assert_refused(&needs, EACCES, || File::open(elsewhere.path()));
    assert_refused(&needs, ENOSYS, || {
        fs::set_permissions(&other, PermissionsExt::from_mode(0o600))
    });
    assert_eq!(confined(&needs, || fs::remove_file(&other)), Some(EACCES));
    assert_eq!(confined(&needs, || fs::symlink_metadata(&other)), None);
}

#[test]
fn only_a_declared_program_starts() {
    let start = |program| {
        Command::new(program)
            .env_clear()
            .stderr(Stdio::null())
            .output()
    };
    assert_refused(&Needs::default(), ENOSYS, || {
        Command::new("/bin/sh").args(["-c", ""]).status()
    });
    if skipped_before(ABI::V1) {
        return;
    }
    let needs = Needs {
        programs: vec!["/bin/sh".into()],
        ..Needs::default()
    };
    let succeeds = || start("/bin/sh").map(|output| assert!(output.status.success()));
    assert_eq!(confined(&needs, succeeds), None);
    assert_refused(&needs, EACCES, || start("/usr/bin/env"));
}

#[test]
fn no_signal_and_no_abstract_socket_reaches_outside() {
    if skipped_before(ABI::V6) {
        return;
    }
    let needs = Needs {
        ports: vec![993],
        programs: vec!["/bin/sh".into()],
        ..Needs::default()
    };
    let name = format!("orga-sandbox-test-{}", std::process::id());
    let address = unix::SocketAddr::from_abstract_name(name).unwrap();
    let _listener = UnixListener::bind_addr(&address).unwrap();
    assert_refused(&needs, EPERM, || UnixStream::connect_addr(&address));

    let mut outside = Command::new("/bin/sh")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let pid = nix::unistd::Pid::from_raw(outside.id().cast_signed());
    assert_refused(&needs, EPERM, || Ok(nix::sys::signal::kill(pid, None)?));
    outside.wait().unwrap();
}

#[test]
fn only_a_declared_socket_file_is_reached() {
    if skipped_before(ABI::V9) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let [own, other] = ["own", "other"].map(|name| folder.path().join(name));
    let _listeners = [&own, &other].map(|path| UnixListener::bind(path).unwrap());
    let needs = Needs {
        ports: vec![993],
        sockets: vec![own.clone()],
        ..Needs::default()
    };
    assert_eq!(confined(&needs, || UnixStream::connect(&own)), None);
    assert_refused(&needs, EACCES, || UnixStream::connect(&other));
}

#[test]
fn a_landlock_without_tcp_rules_guards_files_and_is_not_called_complete() {
    if skipped_before(ABI::V4) {
        return;
    }
    let ((_own, own), (_other, other)) = (server(), server());
    for (version, is_complete) in [(ABI::V1, false), (ABI::V3, false), (ABI::V4, true)] {
        on_a_thread(|| {
            assert_eq!(
                access::restrict(&client_of(own), version).is_ok(),
                is_complete
            );
            assert_eq!(TcpStream::connect(other).is_err(), is_complete);
            assert_eq!(errno(File::open("Cargo.toml")), Some(EACCES));
        });
    }
}
