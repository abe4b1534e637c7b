//! `orga doctor`, `audit`, `stop` and `resume`, on real users, units and journal.

use super::{AGENT, DRAFT, Host};
use crate::support::calls::Reply;
use crate::support::{each, eventually, list, text};

fn orga(host: &Host, user: &str, line: &str) -> Reply {
    let words = Vec::from_iter(["orga"].into_iter().chain(line.split(' ')));
    Reply::of(&mut host.command_as(user, &words))
}

#[test]
fn the_command_that_doctor_gives_for_each_fault_fixes_it() {
    let Some(host) = Host::set_up() else { return };
    orga(&host, "root", "doctor").ok();
    orga(&host, AGENT, "doctor").ok();

    for (fault, cause) in [
        ("gpasswd --delete assistant orga", "is not in the group"),
        (
            "gpasswd --delete orga-mail-draft orga",
            "cannot call the daemons",
        ),
        ("systemctl stop orga-calendar.socket", "there is no socket"),
        (
            "chmod 644 /etc/orga/credentials/calendar/main",
            "others than root can get at",
        ),
        (
            "chmod 666 /etc/orga/orga.toml",
            "others than root can change",
        ),
        ("chmod 666 /run/orga/calendar.sock", "not the usual one"),
        (
            "groupadd docker; gpasswd --add assistant docker",
            "can become root",
        ),
        (
            "sed -i 's/^write = .*/write = []/' /etc/orga/orga.toml",
            "not as the file",
        ),
    ] {
        host.run(fault);
        let reply = orga(&host, "root", "doctor");
        assert!(reply.message().contains(cause), "{fault}: {}", reply.line);

        let fix = text(&reply.json["error"]["hint"])
            .split('`')
            .nth(1)
            .unwrap();
        host.run(&fix.replace("sudo ", ""));
        orga(&host, "root", "doctor").ok();
    }
}

#[test]
fn audit_shows_a_write_that_was_stopped_and_no_record_from_elsewhere() {
    let Some(host) = Host::set_up() else { return };
    host.run(&format!(
        "printf '%s\\n' MESSAGE=x TARGET=orga::audit ORGA_CAPABILITY=mail-draft \
         ORGA_CALLER={AGENT} ORGA_UID=1 ORGA_OPERATION=create ORGA_OUTCOME=elsewhere \
         ORGA_MILLISECONDS=1 | logger --journald"
    ));
    assert!(list(&orga(&host, "root", "audit").ok()["records"]).is_empty());

    assert_eq!(orga(&host, AGENT, "stop").code(), "denied");
    assert!(list(&orga(&host, "root", "stop").ok()["warnings"]).is_empty());
    assert_eq!(host.call(DRAFT).code(), "denied");
    orga(&host, "root", "resume").ok();
    host.ok(DRAFT);

    let outcomes = |more: &str| {
        let line = format!("audit --since 1h --caller {AGENT}{more}");
        each(&orga(&host, "root", &line).ok()["records"], "outcome")
    };
    eventually("both are recorded", || outcomes("") == ["denied", "ok"]);
    assert_eq!(outcomes(" --limit 1"), ["ok"]);
    assert_eq!(orga(&host, "root", "audit --limit 1").ok()["more"], true);
    assert_eq!(orga(&host, AGENT, "audit").code(), "denied");
}
