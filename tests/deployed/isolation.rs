//! What the split into users and the sandbox refuse, each beside a control that succeeds.

use std::collections::BTreeSet;
use std::net::TcpListener;
use std::thread;

use orga_api::Daemon;
use serde_json::json;

use super::{AGENT, DRAFT, Host};
use crate::confinement::{expected_sandbox, kernel_limits_ports};
use crate::support::{CAPABILITIES, eventually};

impl Host {
    #[track_caller]
    pub(super) fn assert_opens_for(&self, path: &str, allowed: &str, refused: &[&str]) {
        let open = |user| {
            self.command_as(user, &["head", "-c0", path])
                .output()
                .unwrap()
        };
        assert!(
            open(allowed).status.success(),
            "{allowed} cannot open {path}"
        );
        for user in refused {
            let said = String::from_utf8(open(user).stderr).unwrap();
            assert!(
                said.contains("Permission denied"),
                "{user} and {path}: {said}"
            );
        }
    }
}

#[test]
fn each_daemon_has_a_uid_of_its_own_and_keeps_its_credential_state_and_memory_to_itself() {
    let Some(host) = Host::set_up() else { return };
    let users = CAPABILITIES.map(|name| format!("orga-{name}"));
    let mut uids = BTreeSet::from(["0".to_owned(), host.run(&format!("id -u {AGENT}"))]);

    for (name, own) in CAPABILITIES.iter().zip(&users) {
        let pid = host.pid(name);
        assert_eq!(
            host.ok(&format!("{name} status"))["sandbox"],
            expected_sandbox()
        );
        let uid = host.run(&format!("grep ^Uid: /proc/{pid}/status | cut -f 2"));
        assert_eq!(uid, host.run(&format!("id -u {own}")));
        assert!(uids.insert(uid), "{name} shares a uid");

        let everyone: Vec<_> = users.iter().map(String::as_str).chain([AGENT]).collect();
        let others: Vec<_> = everyone
            .iter()
            .copied()
            .filter(|user| user != own)
            .collect();
        for file in ["mem", "environ"] {
            host.assert_opens_for(&format!("/proc/{pid}/{file}"), "root", &everyone);
        }
        let daemon = Daemon::named(name).unwrap();
        let groups = host.run(&format!("id --name --groups {own}"));
        assert_eq!(groups != *own, daemon.calls_daemons, "{groups}");
        if daemon.has_state {
            let state = host.run(&format!("find /var/lib/{own} -type f"));
            assert!(!state.is_empty());
            for file in state.lines() {
                host.assert_opens_for(file, own, &others);
            }
        } else {
            host.run(&format!("test ! -e /var/lib/{own}"));
        }
        if daemon.protocol.is_none() {
            host.run(&format!(
                "test ! -e /run/credentials/{own}.service/secret_main"
            ));
            assert_ne!(
                host.run(&format!("readlink /proc/{pid}/ns/net")),
                host.run("readlink /proc/1/ns/net")
            );
            continue;
        }
        host.assert_opens_for(
            &format!("/etc/orga/credentials/{name}/main"),
            "root",
            &everyone,
        );
        host.assert_opens_for(
            &format!("/run/credentials/{own}.service/secret_main"),
            own,
            &others,
        );
    }
}

#[test]
fn a_user_with_no_grant_is_denied_in_the_group_or_out_of_it() {
    let Some(host) = Host::set_up() else { return };
    host.run("useradd outsider; useradd --groups orga member");
    for name in CAPABILITIES {
        let status = format!("{name} status");
        assert_eq!(host.ok(&status)["caller"], AGENT);
        assert_eq!(host.call_as("member", &status).code(), "denied");
        assert_eq!(host.call_as("outsider", &status).code(), "denied");
    }
}

#[test]
fn the_kernel_keeps_the_draft_daemon_from_the_submission_port() {
    if !kernel_limits_ports() {
        return orga_testbed::skip("this kernel's Landlock has no TCP rules");
    }
    let Some(host) = Host::set_up() else { return };
    let submission = TcpListener::bind("127.0.0.1:587").unwrap();
    submission.set_nonblocking(true).unwrap();
    let restart_with = |directive: &str| {
        host.write(
            "/etc/systemd/system/orga-mail-draft.service.d/test.conf",
            &format!("[Service]\nEnvironment=LD_PRELOAD=/usr/lib/submission.so\n{directive}\n"),
        );
        host.run("systemctl daemon-reload; systemctl restart orga.target");
        host.ok("mail-draft status")["sandbox"].clone()
    };
    host.ok(DRAFT);
    host.run("install -m 644 /shared/submission.so /usr/lib");

    assert_eq!(restart_with(""), expected_sandbox());
    assert_eq!(host.call(DRAFT).code(), "unavailable");
    assert!(submission.accept().is_err());

    // The control: the same daemon where Landlock is missing. It runs, says so, and gets through.
    let sandbox = restart_with("SystemCallFilter=~landlock_create_ruleset");
    assert_eq!(sandbox, json!({"landlock": false, "seccomp": true}));
    thread::scope(|scope| {
        scope.spawn(|| host.call(DRAFT));
        eventually("the daemon connects", || submission.accept().is_ok());
        drop(submission);
    });

    let sandbox = restart_with("SystemCallFilter=~seccomp");
    assert_eq!(sandbox, json!({"landlock": true, "seccomp": false}));
}
