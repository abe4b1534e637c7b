//! What was sent is filed in Sent.

use serde_json::Value;

use super::{Office, body, fields};
use crate::support::calls::Reply;
use crate::support::*;

impl Office {
    /// Cuts short the pause of each waiting copy, and waits until all were tried.
    pub(super) fn file_copies(&self) {
        let ledger = format!("{}/outbox.sqlite", self.state("outbox"));
        let ledger = rusqlite::Connection::open(ledger).unwrap();
        ledger.execute("UPDATE copies SET due = 0", []).unwrap();
        let mut untried = ledger
            .prepare("SELECT 1 FROM copies WHERE due = 0")
            .unwrap();
        eventually("each copy was tried", || !untried.exists([]).unwrap());
    }

    fn filed(&self, name: &str) -> Vec<String> {
        let stored = self.stored_mail("Sent");
        Vec::from_iter(stored.iter().filter_map(|one| one.header(name)))
    }

    fn doctor_on_copies(&self) -> Vec<Value> {
        let mut doctor = self.command("orga");
        let report = Reply::of(doctor.args(["doctor", "--config", &self.config()])).json;
        let findings = list(&report["findings"]).iter();
        Vec::from_iter(findings.filter(|one| one["check"] == "sent").cloned())
    }
}

#[test]
fn a_draft_and_a_sequence_s_message_are_filed_as_they_went_with_their_blind_recipients() {
    let mut office = Office::new();
    office.set("outbox.replies_only", false);
    let id = office.reply(&["--bcc", "sam@example.org", "--bcc", "kim@example.org"]);
    office.send(&id).ok();
    office.approve("one", &["alex"]);
    assert_eq!(office.tick(), "sent");
    office.restart("outbox");

    eventually("both are filed", || office.stored_mail("Sent").len() == 2);
    for (copy, sent) in (office.stored_mail("Sent").iter()).zip(office.server.messages()) {
        assert_eq!(copy.flags, [r"\Seen"]);
        assert_eq!(body(&copy.text()), body(&sent));
        for name in ["Message-ID", "Date", "To", "Subject", "In-Reply-To"] {
            assert_eq!(fields(&copy.text(), name), fields(&sent, name));
        }
    }
    assert_eq!(office.filed("Bcc"), ["sam@example.org, kim@example.org"]);
    assert_eq!(office.search(&["--needs-reply"]), [Value::Null; 0]);
}

#[test]
fn the_provider_s_own_copy_is_not_doubled_and_a_refused_message_is_not_filed() {
    let office = Office::new();
    office.approve("one", &["alex", "sam", "kim", "lee"]);
    assert_eq!([office.tick(), office.tick(), office.tick()], ["sent"; 3]);
    let messages = office.server.messages();
    let renamed = "Message-ID: <new@outlook.example>\r\nX-Microsoft-Original-Message-ID:";
    let own_copies = [
        messages[0].clone(),
        messages[1].replace("Message-ID:", renamed),
    ];
    office.deliver_to("Sent", own_copies);
    office.server.refuse("RCPT", Some("550 Unknown")).unwrap();
    assert_eq!(office.tick(), "rejected");

    office.file_copies();
    assert_eq!(office.filed("To"), office.sent("To"));
}

#[test]
fn a_copy_that_cannot_be_filed_waits_and_the_doctor_says_why() {
    let office = Office::new();
    office.send(&office.reply(&[])).ok();
    office.kill("mail-draft");

    office.file_copies();
    assert_eq!(
        each(&office.doctor_on_copies().into(), "level"),
        ["warning"]
    );

    office.start("mail-draft");
    office.file_copies();
    assert_eq!(office.filed("Message-ID"), office.sent("Message-ID"));
    assert_eq!(office.doctor_on_copies(), [Value::Null; 0]);
    let ledger = std::fs::read(format!("{}/outbox.sqlite", office.state("outbox"))).unwrap();
    assert!(!String::from_utf8_lossy(&ledger).contains("Ten suits me"));
}
