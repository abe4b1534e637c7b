//! All that has to keep working under the units.

use mail_parser::{MessageParser, MimeHeaders};
use serde_json::{Value, json};

use super::{AGENT, DRAFT, EVENT, Host, SERVER_NAME};
use crate::support::calls::Reply;
use crate::support::{CAPABILITIES, PASSWORD_MARK, PUBLIC, each, eventually, mail, text};

#[test]
fn the_agent_does_the_whole_job_and_the_journal_has_the_record_and_no_secret() {
    let Some(host) = Host::set_up() else { return };
    let lease = mail().subject("Quince").attach(
        "lease.pdf",
        "application/pdf",
        include_bytes!("lease.pdf"),
    );
    host.world.deliver([lease]);

    let found = host.ok("mail-read search --subject quince");
    let reference = text(&found["messages"][0]["ref"]);
    let shown = host.ok(&format!("mail-read show {reference}"));
    let part = text(&shown["messages"][0]["attachments"][0]["part"]);
    let read = host.ok(&format!("mail-read attachment {reference} {part}"));
    assert_eq!(read["text"], "The lease ends in May");
    host.ok(&format!("mail-read ack {reference}"));

    host.ok(&format!(
        "mail-draft create --reply {reference} --body Marzipan"
    ));
    assert_eq!(host.world.drafts().len(), 1);

    let created = host.ok(EVENT);
    assert_eq!(
        each(&host.ok("calendar events")["events"], "summary"),
        ["Dentist"]
    );
    host.ok(&format!(
        "calendar-write undo --change {}",
        text(&created["change"])
    ));
    assert!(host.world.stored_events(PUBLIC).is_empty());

    let request = json!({"action": "mail-send", "to": ["sam@work.example"], "body": "Marzipan"});
    host.write("/srv/request.json", &request.to_string());
    assert_eq!(
        host.ok("write-preview --input /srv/request.json")["executable"],
        false
    );

    for (name, operation) in [
        ("mail-read", "search"),
        ("mail-draft", "create"),
        ("calendar", "events"),
        ("calendar-write", "undo"),
        ("write-preview", "preview"),
    ] {
        let record = format!(
            "journalctl --quiet _SYSTEMD_UNIT=orga-{name}.service \
             ORGA_CALLER={AGENT} ORGA_OPERATION={operation} ORGA_OUTCOME=ok"
        );
        eventually("the audit record is there", || {
            !host.run(&record).is_empty()
        });
    }
    let journal = host.run("journalctl --sync; journalctl --all --output verbose");
    for private in [PASSWORD_MARK, "uince", "Marzipan", "Dentist", "sam@"] {
        assert!(!journal.contains(private), "{private} is in the journal");
    }
}

#[test]
fn the_agent_proposes_a_meeting_and_only_an_owner_approves_it() {
    let Some(host) = Host::set_up() else { return };
    let made = host.ok(&format!("{EVENT} --guest sam@work.example --propose"));
    let id = text(&made["proposal"]);

    assert_eq!(
        host.call(&format!("calendar-write approve --id {id}"))
            .code(),
        "denied"
    );
    let approve = |user| Reply::of(&mut host.command_as(user, &["orga", "approve", id]));
    assert_eq!(approve(AGENT).code(), "denied");
    assert!(host.world.stored_events(PUBLIC).is_empty());

    approve("root").ok();
    assert_eq!(
        host.ok(&format!("calendar-write proposal --id {id}"))["state"],
        "done"
    );
    assert_eq!(host.world.stored_events(PUBLIC).len(), 1);
}

#[test]
fn the_agent_forwards_an_attachment_that_it_cannot_fetch() {
    let Some(host) = Host::set_up() else { return };
    let scan = Vec::from_iter(0..=u8::MAX).repeat(400);
    let original = mail().attach("scan.bin", "application/octet-stream", &scan);
    host.world.deliver([original]);
    let found = host.ok("mail-read search");
    let reference = text(&found["messages"][0]["ref"]);
    let shown = host.ok(&format!("mail-read show {reference}"));
    let part = text(&shown["messages"][0]["attachments"][0]["part"]);

    let fetch = format!("mail-read attachment {reference} {part} --output /tmp/scan.bin");
    assert_eq!(host.call(&fetch).code(), "denied");
    host.run("test ! -e /tmp/scan.bin");
    host.call_as("root", &fetch).ok();

    host.ok(&format!(
        "mail-draft create --forward {reference} --to sam@work.example --body Marzipan"
    ));

    let [saved] = &host.world.drafts()[..] else {
        panic!("there is not exactly one draft")
    };
    let saved = MessageParser::new().parse(&saved.bytes).unwrap();
    let [attached] = Vec::from_iter(saved.attachments())[..] else {
        panic!("there is not exactly one attachment")
    };
    assert_eq!(attached.attachment_name(), Some("scan.bin"));
    assert!(attached.contents() == scan);
}

#[test]
fn the_stop_file_is_seen_and_one_that_the_unit_hides_refuses_writes() {
    let Some(host) = Host::set_up() else { return };
    host.ok(DRAFT);
    host.run("touch /var/lib/orga/STOP");
    assert_eq!(
        [host.call(DRAFT).code(), host.call(EVENT).code()],
        ["denied"; 2]
    );
    host.run("rm /var/lib/orga/STOP");
    host.ok(EVENT);

    host.run("grep -v ^stop_file /etc/orga/orga.toml >/root/orga.toml");
    for folder in ["/tmp", "/var/tmp", "/home/robin"] {
        host.run(&format!(
            "echo 'stop_file = \"{folder}/STOP\"' | cat - /root/orga.toml >/etc/orga/orga.toml
             systemctl restart orga.target"
        ));
        assert!(
            host.call(DRAFT).message().contains("cannot be checked"),
            "{folder}"
        );
    }
}

#[test]
fn a_daemon_comes_back_after_a_crash_and_after_a_faulty_configuration() {
    let Some(host) = Host::set_up() else { return };
    let crashed = host.pid("calendar");
    host.run(&format!("kill -s KILL {crashed}"));
    eventually("systemd has restarted it", || {
        host.property("calendar", "NRestarts") == "1"
    });
    assert_ne!(host.pid("calendar"), crashed);

    host.run("cp /etc/orga/orga.toml /root; echo nonsense >/etc/orga/orga.toml; systemctl restart orga.target");
    assert_eq!(host.call("mail-read status").code(), "unavailable");
    host.run("cp /root/orga.toml /etc/orga; systemctl restart orga.target");
    for name in CAPABILITIES {
        host.ok(&format!("{name} status"));
        assert_eq!(host.property(name, "TasksMax"), "32");
        assert!(host.property(name, "MemoryMax").parse::<u64>().unwrap() <= 2 << 30);
    }
}

#[test]
fn a_new_password_is_read_when_the_target_restarts() {
    let Some(host) = Host::set_up() else { return };
    host.ok("calendar events");
    host.run("rm /etc/orga/credentials/calendar/main; systemctl restart orga.target");
    assert_eq!(host.call("calendar events").code(), "auth_failed");
    host.run("install -m 600 /root/password /etc/orga/credentials/calendar/main; systemctl restart orga.target");
    host.ok("calendar events");
}

/// systemd-resolved answers from `/etc/hosts`, which the daemons' own lookups are kept from.
#[test]
fn names_resolve_in_each_usual_way_and_the_system_s_roots_are_trusted() {
    let Some(host) = Host::with_package() else {
        return;
    };
    let replace = |file: &str, text: &str| {
        host.write("/etc/new", &format!("{text}\n"));
        host.run(&format!("mv /etc/new /etc/{file}"));
    };
    let look_up_with = |source: &str| {
        replace(
            "nsswitch.conf",
            &format!("passwd: files\ngroup: files\nhosts: {source}"),
        )
    };
    replace("hosts", &format!("127.0.0.1 {SERVER_NAME}"));
    host.run(
        "systemctl stop nscd; systemctl restart systemd-resolved
         cat /etc/servers.pem >>/etc/ssl/certs/ca-certificates.crt",
    );
    host.init(SERVER_NAME, "");
    let connect_anew = || -> [Value; 2] {
        host.run("systemctl restart orga.target");
        ["mail-read folders", "calendar events"].map(|line| host.call(line).json["ok"].clone())
    };

    // Nothing listens there. The file is then replaced under the running daemon.
    look_up_with("dns");
    replace("resolv.conf", "nameserver 127.0.0.9");
    assert_eq!(connect_anew(), [false; 2]);
    replace("resolv.conf", "nameserver 127.0.0.53");
    host.ok("mail-read folders");

    replace("resolv.conf", "nameserver 127.0.0.53\noptions use-vc");
    assert_eq!(connect_anew(), [true; 2], "DNS over TCP");
    host.run("ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf");
    assert_eq!(connect_anew(), [true; 2], "a linked resolv.conf");

    replace("resolv.conf", "nameserver 127.0.0.9");
    look_up_with("resolve");
    assert_eq!(connect_anew(), [true; 2], "systemd-resolved's module");

    look_up_with("files");
    assert_eq!(connect_anew(), [true; 2], "the hosts file");
    host.run("chmod 600 /etc/hosts");
    assert_eq!(connect_anew(), [false; 2]);
    host.run("systemctl start nscd");
    eventually("nscd answers", || {
        host.command_as(AGENT, &["getent", "hosts", SERVER_NAME])
            .output()
            .unwrap()
            .status
            .success()
    });
    assert_eq!(connect_anew(), [true; 2], "nscd");
}
