//! Nobody who has opted out is written to, wherever their mail is and whatever else has failed.

use std::fs;

use super::Office;
use crate::support::*;

const KIM: &str = "kim@example.org";
const STOP: &str = "Please stop emailing me.";
const LONG_AGO: &str = "2020-01-01T00:00:00Z";

fn asks_to_stop(name: &str) -> Mail {
    mail().from(&format!("{name}@example.org")).body(STOP)
}

#[test]
fn an_opt_out_counts_whatever_its_flags_and_its_folder() {
    let office = Office::new();
    let deliver = |[deleted, draft, filed]: [Mail; 3]| {
        office.deliver([deleted.flag(Flag::Deleted), draft.flag(Flag::Draft)]);
        office.deliver_to("Sent", [filed]);
    };
    let (earlier, later) = (["a", "b", "c"], ["d", "e", "f"]);
    deliver(earlier.map(|name| asks_to_stop(name).arrived(LONG_AGO)));
    office.approve("one", &[earlier, later].concat());
    assert_eq!([office.tick(), office.tick(), office.tick()], ["sent"; 3]);

    deliver(later.map(asks_to_stop));
    assert_eq!(office.tick(), "nothing_due");
    assert_eq!(office.states("one"), ["opted_out"; 6]);
    assert_eq!(office.server.messages().len(), 3);
}

#[test]
fn the_owners_own_mail_in_sent_is_no_reply() {
    let office = Office::new();
    office.approve("one", &["kim"]);
    assert_eq!(office.tick(), "sent");
    let id = &office.sent("Message-ID")[0];
    office.deliver_to("Sent", [mail().from(OWNER).header("In-Reply-To", id)]);
    office.tick();
    assert_eq!(office.states("one"), ["active"]);
}

#[test]
fn an_earlier_opt_out_is_found_among_any_number_of_their_mails() {
    let office = Office::new();
    let others = || (0..60).map(|_| mail().from(KIM));
    let all = others().chain([asks_to_stop("kim")]).chain(others());
    office.deliver(all.map(|one| one.arrived(LONG_AGO)));
    office.approve("one", &["kim"]);
    assert_eq!(office.tick(), "nothing_due");
    assert_eq!(office.states("one"), ["opted_out"]);
}

#[test]
fn an_opt_out_is_read_behind_large_parts() {
    let office = Office::new();
    let filler = format!("{}\r\n", "x".repeat(70)).repeat(8000);
    let file = format!(
        "--b\r\nContent-Type: text/plain\r\nContent-Disposition: attachment\r\n\r\n{filler}"
    );
    office.deliver([format!(
        "From: {KIM}\r\nSubject: Files\r\nMIME-Version: 1.0\r\n\
         Content-Type: multipart/mixed; boundary=b\r\n\r\n\
         {}--b\r\nContent-Type: text/plain\r\n\r\n{STOP}\r\n--b--\r\n",
        file.repeat(3)
    )]);
    office.approve("one", &["kim"]);
    assert_eq!(office.tick(), "nothing_due");
    assert_eq!(office.states("one"), ["opted_out"]);
}

#[test]
fn nothing_is_sent_while_a_folder_cannot_be_read_and_the_others_are_still_read() {
    let mut office = Office::new();
    office.deliver_to("Work", [asks_to_stop("kim")]);
    let listed = "\"/\" INBOX\r\n";
    let with_shared = format!("{listed}* LIST () \"/\" Shared\r\n");
    office.imap().replace(listed, &with_shared);
    office.approve("one", &["alex", "kim"]);

    let ticked = office.outbox(&["sequence", "tick"]).ok();
    assert_eq!(ticked["result"], "inbound_read_failed");
    assert!(text(&ticked["cause"]["message"]).contains("the folder Shared cannot be read"));
    assert!(text(&ticked["cause"]["hint"]).contains("\"!Shared\""));
    assert_eq!(office.states("one"), ["pending", "opted_out"]);

    office.set("mail.main.folders", ["*", "!Shared"]);
    office.restart("mail-read");
    assert_eq!(office.tick(), "sent");
}

#[test]
fn a_message_that_the_server_withholds_is_not_passed_over() {
    let office = Office::new();
    office.imap().replace("BODY[]<0>", "BODY[9]<0>");
    office.deliver([asks_to_stop("kim")]);
    office.approve("one", &["alex", "kim"]);
    assert_eq!(office.tick(), "inbound_read_failed");

    office.imap().heal();
    assert_eq!(office.tick(), "sent");
    assert_eq!(office.states("one"), ["active", "opted_out"]);
}

#[test]
fn a_folder_that_is_made_again_with_its_old_uidvalidity_is_read_again() {
    let office = Office::new();
    office.imap().rewrite_text(|reply| {
        let fixed = |line| match str::contains(line, "[UIDVALIDITY ") {
            true => "* OK [UIDVALIDITY 1] Always\r\n",
            false => line,
        };
        reply.split_inclusive('\n').map(fixed).collect()
    });
    office.deliver_to("Leads", [mail(), mail(), mail()]);
    office.approve("one", &["kim"]);
    assert_eq!(office.tick(), "sent");

    office.mail_app().run("DELETE Leads").unwrap();
    office.deliver_to("Leads", [asks_to_stop("kim")]);
    office.tick();
    assert_eq!(office.states("one"), ["opted_out"]);
}

#[test]
fn someone_who_has_opted_out_gets_no_draft_but_a_reply_to_their_own_mail() {
    let mut office = Office::new();
    office.set("outbox.replies_only", false);
    let dana = "dana@partner.example";
    office.outbox(&["opt-out", dana]).ok();

    let create = ["create", "--to", KIM, "--cc", dana, "--body", "An offer"];
    let draft = office.ok("mail-draft", &create);
    let refusal = office.send(text(&draft["draft"]["id"]));
    assert_eq!(refusal.code(), "denied");
    assert!(refusal.message().contains("has opted out"));

    let reply = office.reply(&[]);
    let review = office.outbox(&["review", "--id", &reply]).ok();
    assert_eq!(review["warning"], format!("{dana} has opted out."));
    office.send(&reply).ok();
    assert_eq!(office.server.messages().len(), 1);
}

#[test]
fn the_ledgers_one_file_is_a_backup_and_nothing_starts_without_it() {
    let office = Office::new();
    office.outbox(&["opt-out", KIM]).ok();
    office.kill("outbox");
    let folder = office.state("outbox");
    let ledger = format!("{folder}/outbox.sqlite");
    let backup = fs::read(&ledger).unwrap();

    let complaint = || {
        let output = office.daemon_command("outbox").output().unwrap();
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    for length in [0, backup.len() / 2] {
        fs::write(&ledger, &backup[..length]).unwrap();
        assert!(complaint().contains(&format!("{ledger} is damaged")));
    }
    fs::remove_file(&ledger).unwrap();
    assert!(complaint().contains(&format!("{ledger} is missing")));

    fs::remove_dir_all(&folder).unwrap();
    fs::create_dir(&folder).unwrap();
    fs::write(&ledger, backup).unwrap();
    office.approve("one", &["kim"]);
    assert_eq!(office.states("one"), ["opted_out"]);
}
