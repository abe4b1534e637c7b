//! The mailbox and its bridge from their own package, each under its own user.

use serde_json::json;

use super::Host;
use crate::confinement::expected_sandbox;
use crate::mailbox::plain_http::Client;
use crate::support::{each, text};

const FOLDER: &str = "/var/lib/orga-mailbox-bridge";

#[test]
fn agents_exchange_messages_as_themselves_and_only_one_group_has_the_bridge() {
    let Some(host) = Host::set_up() else { return };
    host.write(
        "/root/tables",
        "[mailbox]\n[agents.ann]\nallow = ['mailbox']\n[agents.bob]\nallow = ['mailbox']\n",
    );
    host.run(
        "dpkg --install /shared/orga-mailbox_1_*.deb
         useradd --groups orga ann; useradd --groups orga bob
         useradd --groups orga-mailbox-http scout
         cat /root/tables >>/etc/orga/orga.toml
         systemctl enable orga-mailbox.socket
         systemctl restart orga.target",
    );
    let ok = |user, line: &str| host.call_as(user, &format!("mailbox {line}")).ok();

    assert_eq!(ok("ann", "status")["sandbox"], expected_sandbox());
    ok("ann", "send --to bob --subject Secret");
    assert_eq!(each(&ok("bob", "check")["messages"], "from"), ["ann"]);
    for line in ["send --to bob --subject S --as ann", "query --as ann@1"] {
        let reply = host.call_as("bob", &format!("mailbox {line}"));
        assert_eq!(reply.code(), "denied");
    }
    let others = ["ann", "scout", "orga-mailbox-bridge"];
    let store = "/var/lib/orga-mailbox/mailbox.sqlite";
    host.assert_opens_for(store, "orga-mailbox", &others);
    // The bridge's user speaks for HTTP callers, and has no mailbox of its own.
    let own = host.call_as("orga-mailbox-bridge", "mailbox query");
    assert_eq!(own.code(), "denied");

    assert_eq!(host.property("mailbox-bridge", "ActiveState"), "inactive");
    host.run("systemctl enable --now orga-mailbox-bridge");
    for file in [".mailbox.token", ".mailbox-bridge.lock"] {
        let path = format!("{FOLDER}/{file}");
        host.assert_opens_for(&path, "scout", &["ann", "orga-mailbox"]);
        let owner = host.run(&format!("stat --format '%U %G %a' {path}"));
        assert_eq!(owner, "orga-mailbox-bridge orga-mailbox-http 640");
    }
    let pid = host.property("mailbox-bridge", "MainPID");
    let capabilities = host.run(&format!("grep ^CapBnd /proc/{pid}/status"));
    assert!(capabilities.ends_with("\t0000000000000000"));

    let bridge = Client {
        port: 7788,
        token: host.run(&format!("cat {FOLDER}/.mailbox.token")),
    };
    let note =
        |from| json!({"from": from, "to": "ann", "type": "ask", "subject": "Hi", "body": "?"});
    assert_eq!(bridge.post("send", note("bob")).status, 400);
    host.run("systemctl restart orga-mailbox.service");
    bridge.ok("send", note("scout"));
    assert_eq!(bridge.subjects("query", json!({})), ["Hi"]);
    assert_eq!(text(&ok("ann", "check")["messages"][0]["source"]), "http");

    host.run("orga doctor");

    host.run("systemctl stop orga-mailbox-bridge");
    assert_eq!(host.run(&format!("ls -A {FOLDER}")), "");
    let journal = host.run("journalctl --sync; journalctl --unit orga-mailbox-bridge --output cat");
    assert!(journal.contains("mailbox_serve_stopping") && !journal.contains(&bridge.token));
    assert!(!journal.contains("seccomp"), "{journal}");

    host.run("dpkg --purge orga-mailbox");
    host.run(&format!("test ! -e {FOLDER} -a ! -e /var/lib/orga-mailbox"));
}
