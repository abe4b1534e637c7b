//! Replies, reports and opt-outs, from the mail server to a row's state.

use std::fs;

use serde_json::json;

use super::Office;
use crate::support::*;

/// A file in `reports/` is called `STATE[.HALT].KIND.eml`.
#[test]
fn each_kind_of_report_and_answer_leads_to_its_state_and_halt() {
    let office = Office::new();
    let files = fs::read_dir(xtask::root().join("tests/outbox/reports")).unwrap();
    for (number, file) in files.enumerate() {
        let path = file.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let row = format!("r{number}");
        office.approve(name, &[&row]);
        assert_eq!(office.tick(), "sent");

        let report = (fs::read_to_string(&path).unwrap())
            .replace("{to}", &format!("{row}@example.org"))
            .replace("{id}", office.sent("Message-ID").last().unwrap());
        office.deliver([report]);
        assert_eq!(office.tick(), "nothing_due");

        let expected = Vec::from_iter(name.split('.'));
        assert_eq!(office.states(name), [expected[0]], "{name}");
        let halt = (expected.len() == 3).then(|| [format!("{}:{row}", expected[1])]);
        assert_eq!(office.sequence(name)["halts"], json!(halt), "{name}");
    }
    assert!(office.server.messages().len() > 20);
}

#[test]
fn an_answer_counts_in_any_folder_behind_any_backlog_and_after_a_renumbering() {
    let mut office = Office::new();
    office.set("outbox.follow_up_days", [30]);
    office.approve("one", &["alex", "sam", "kim"]);
    assert_eq!([office.tick(), office.tick(), office.tick()], ["sent"; 3]);

    office.deliver((0..120).map(|_| mail()));
    office.deliver([mail().from("alex@example.org")]);
    office.deliver_to("Junk", [mail().from("sam@example.org")]);
    office.tick();
    assert_eq!(office.states("one"), ["replied", "replied", "active"]);

    office.mail_app().run("DELETE Junk").unwrap();
    office.deliver_to("Junk", [mail().from("kim@example.org")]);
    office.tick();
    assert_eq!(office.states("one"), ["replied"; 3]);

    office.imap().reset();
    office.tick();
    assert!(
        !office.imap().sent().contains("FETCH"),
        "it reads old mail again"
    );
}

#[test]
fn an_opt_out_holds_from_before_the_batch_and_after_its_mail_is_gone() {
    let office = Office::new();
    let old = |sender| mail().from(sender).arrived("2020-01-01T00:00:00Z");
    office.deliver([
        old("alex@example.org").body("Please stop emailing me."),
        old("not-sam@example.org").body("Please stop emailing me."),
        old("sam@example.org").body("Lunch?"),
    ]);
    office.approve("one", &["alex", "sam"]);
    assert_eq!(office.tick(), "sent");
    assert_eq!(office.states("one"), ["opted_out", "active"]);

    let uids = office.deliver([mail().from("sam@example.org").body("Bitte austragen.")]);
    office.tick();
    office.mail_app().remove("INBOX", uids[0]).unwrap();
    office.restart("outbox");
    let approved = office.approve("two", &["Sam", "kim"]);
    assert_eq!(
        each(&approved["sequence"]["rows"], "state"),
        ["opted_out", "pending"]
    );
    assert_eq!([office.tick(), office.tick()], ["sent", "nothing_due"]);
    assert_eq!(office.sent("To"), ["sam@example.org", "kim@example.org"]);
}

#[test]
fn an_owner_sees_the_mail_behind_an_opt_out_and_can_lift_it_or_add_one() {
    let office = Office::new();
    office.deliver([mail()
        .from("alex@example.org")
        .body("Abmelden")
        .arrived("2020-01-01T00:00:00Z")]);
    office.approve("one", &["alex", "sam"]);
    office.outbox(&["opt-out", "sam@example.org"]).ok();
    assert_eq!(office.tick(), "nothing_due");
    assert_eq!(office.states("one"), ["opted_out"; 2]);
    assert_eq!(
        office.sequence("one")["rows"][0]["because_of"],
        office.newest_ref()
    );

    office
        .outbox(&["opt-out", "alex@example.org", "--lift"])
        .ok();
    office.approve("two", &["alex", "sam"]);
    assert_eq!([office.tick(), office.tick()], ["sent", "nothing_due"]);
    assert_eq!(office.sent("To"), ["alex@example.org"]);
}
