//! mail-triage, which an installation has only once it is granted.

use super::{AGENT, Host};
use crate::support::{mail, text};

#[test]
fn an_agent_moves_no_mail_until_it_is_granted_and_no_secret_is_needed_before() {
    let Some(host) = Host::with_package() else {
        return;
    };
    host.init("127.0.0.1", "--ca-file /etc/servers.pem");
    host.world.deliver([mail()]);
    host.world.mail_app().create("Archive").unwrap();
    let found = host.ok("mail-read search");
    let archive = format!("mail-triage archive {}", text(&found["messages"][0]["ref"]));

    host.run(
        "dpkg --install /shared/orga_2_*.deb; test ! -e /etc/orga/credentials/mail-triage/main",
    );
    assert_eq!(host.call(&archive).code(), "denied");
    assert!(!host.run("orga doctor").contains("mail-triage"));
    host.run("orga changes; orga stop; orga resume");
    assert_eq!(
        host.run("systemctl list-units --no-legend --state failed 'orga*'"),
        ""
    );
    assert_eq!(host.world.stored_mail("INBOX").len(), 1);

    host.run(
        r#"sed -i 's/^allow = \[/&"mail-triage", /' /etc/orga/orga.toml
           cp -p /etc/orga/credentials/mail-read/main /etc/orga/credentials/mail-triage/
           systemctl restart orga.target; orga doctor"#,
    );
    let moved = host.ok(&archive);
    assert_eq!(host.world.stored_mail("Archive").len(), 1);
    assert!(host.run("orga changes").contains(AGENT));
    host.run(&format!("orga undo {}", text(&moved["change"])));
    assert_eq!(host.world.stored_mail("INBOX").len(), 1);
}
