//! Installing, upgrading, removing and purging.

use super::{EVENT, Host};
use crate::support::{CAPABILITIES, PUBLIC, text};

const UPGRADE: &str = "dpkg --install /shared/orga_2_*.deb";
const RUNNING: &str = "systemctl list-units --no-legend --state active,failed 'orga*'";

#[test]
fn an_upgrade_restarts_the_daemons_and_keeps_configuration_credentials_and_state() {
    let Some(host) = Host::set_up() else { return };
    let created = host.ok(EVENT);
    // An older package may not have put it in the group.
    host.run("gpasswd --delete orga-mail-draft orga; systemctl restart orga.target");
    let before = CAPABILITIES.map(|name| host.pid(name));

    host.run(UPGRADE);

    let (gid, drafts) = (
        host.run("getent group orga | cut -d : -f 3"),
        host.pid("mail-draft"),
    );
    host.run(&format!(
        "grep ^Groups: /proc/{drafts}/status | grep -w {gid}"
    ));
    for (name, before) in CAPABILITIES.iter().zip(before) {
        assert_ne!(host.pid(name), before);
    }
    host.ok(&format!(
        "calendar-write undo --change {}",
        text(&created["change"])
    ));
    assert!(host.world.stored_events(PUBLIC).is_empty());
    assert_eq!(host.run("dpkg --verify orga"), "");

    host.run("systemctl stop orga.target 'orga-*'");
    host.run(UPGRADE);
    assert_eq!(host.run(RUNNING), "");
}

#[test]
fn removing_keeps_the_data_and_purging_leaves_no_file() {
    let Some(host) = Host::with_package() else {
        return;
    };
    assert_eq!(host.run(RUNNING), "");
    host.init("127.0.0.1", "--ca-file /etc/servers.pem");
    let created = host.ok(EVENT);

    host.run("dpkg --remove orga");
    assert_eq!(host.run(RUNNING), "");
    host.run(&format!("{UPGRADE}; systemctl start orga.target"));
    host.ok(&format!(
        "calendar-write undo --change {}",
        text(&created["change"])
    ));

    let files = "find /etc /run /usr /var -name 'orga*'";
    assert!(host.run(files).contains("/var/lib/orga-calendar-write"));
    let purged = host.attempt("dpkg --purge orga");
    assert!(
        purged.status.success() && purged.stderr.is_empty(),
        "{purged:?}"
    );
    assert_eq!(host.run(RUNNING), "");
    assert_eq!(host.run(files), "");
}
