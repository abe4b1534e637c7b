//! Whole reports, as servers send them, go through mail-read in the black-box tests.

use orga_api::outbox::RowState::*;

use super::*;
use crate::state::samples::{berlin, pace};

const FIRST: &str = "<one.alex.0@home.example>";
const SUBJECT: &str = "A spam filter for alex's office";

/// Alex and Sam have had their first message, and Kim has not.
fn sample() -> SequenceState {
    let mut state = SequenceState::default();
    state.approve("one", &["alex", "sam", "kim"], "2026-03-02 09:00");
    for time in ["2026-03-02 13:00", "2026-03-02 14:00"] {
        state.tick(&pace(""), &berlin(time)).unwrap();
    }
    state
}

fn mail(from: &str, subject: &str, text: &str) -> Arrival {
    Arrival {
        arrived: berlin("2026-03-03 09:00").timestamp().as_second(),
        from: from.into(),
        subject: subject.into(),
        text: text.into(),
        ..Arrival::default()
    }
}

fn reply(text: &str) -> Arrival {
    Arrival {
        answers: vec![FIRST.into()],
        ..mail("alex@alex.example", &format!("Re: {SUBJECT}"), text)
    }
}

fn report(recipient: &str, fields: &str) -> Arrival {
    Arrival {
        delivery_status: Some(format!(
            "Reporting-MTA: dns; mx\n\nFinal-Recipient: rfc822; {recipient}\n{fields}\n"
        )),
        ..mail("mailer-daemon@provider.example", "Report", "")
    }
}

fn returning(id: &str, report: Arrival) -> Arrival {
    Arrival {
        returned: format!("From: robin@home.example\nMessage-ID: {id}"),
        ..report
    }
}

fn take(state: &mut SequenceState, mail: &Arrival) {
    apply(
        state,
        mail,
        &["robin@home.example".parse().unwrap()],
        &pace(""),
    );
}

/// It is taken in twice, and the second time must change nothing.
#[track_caller]
fn after(mail: Arrival) -> SequenceState {
    let mut state = sample();
    take(&mut state, &mail);
    let once = state.clone();
    take(&mut state, &mail);
    assert_eq!(state, once);
    state
}

#[test]
fn these_are_opt_outs() {
    for text in [
        "unsubscribe",
        "STOP",
        "Stop please\n\nSent from my phone",
        "Please remove me from your list.",
        "Not interested. Take me off this list!",
        "I'd like to opt out of these.",
        "Please do not contact\nme again.",
        "Don’t email us again",
        "No more e-mails, thanks",
        "If you could remove my address, that would be great.",
        "Stop sending me these.",
        "We do not wish to receive any more of this.",
        "On Monday, Robin wrote:\n> Hello\n\nPlease unsubscribe me.",
        "Bitte keine weiteren E-Mails, tragen Sie mich aus.",
        "Bitte nehmen Sie mich aus Ihrem Verteiler.",
        "Ich möchte nicht mehr kontaktiert werden.",
        "Schreiben Sie mir bitte nicht mehr!",
        "Löschen Sie bitte umgehend meine Daten.",
        "Ich widerspreche der Nutzung meiner Daten.",
        "Wir bitten, von weiteren E-Mails abzusehen.",
        "Abmelden",
        "I'd rather you didn't write again.",
        "Please exclude our domain from your outreach.",
        "Please add me to your do-not-contact list.",
        "Weitere Nachrichten sind nicht erwünscht.",
        "Bitte stellen Sie den Versand an mich ein.",
        "Hi Robin,\n\nSTOP\n\nAlex",
        "Remove me from your list, I am not the intended recipient.",
        "Please unsubscribe me\nAlex\nClick here to book a meeting",
        "If you don't stop emailing me I will report you.",
        "Wenn Sie keine Abmahnung wollen, löschen Sie meine Daten.",
    ] {
        assert_eq!(
            after(reply(text)).states(),
            [OptedOut, Active, Pending],
            "{text}"
        );
    }
}

#[test]
fn these_are_only_replies() {
    for text in [
        "Gladly.",
        "Not now, but please write again in spring.",
        "Yes.\n\nIf you have received this in error, please delete this email.",
        "Drop me a line next week.",
        "Can you remove me from the CC and add Sam?",
        "Our unsubscribe rate is high. How do attendees opt out?",
        "Don't email the contract yet.",
        "Ich muss mich für Dienstag abmelden, geht Mittwoch?",
        "Bitte löschen Sie meine alte Adresse.",
        "Don't hesitate to contact me.",
        "Please stop by on Friday.",
        "Please don't remove me, I am only slow.",
        "No further questions. Can you take me through the offer?",
        "Yes!\n\n> If this is not for you, unsubscribe.",
        "Yes!\n\n-----Original Message-----\nUnsubscribe at any time.",
        "Ja!\n\nVon: Robin Keller\nGesendet: Montag\n\nAbmelden geht immer.",
        "Yes!\n\nOn Monday, Robin wrote:\nJust say unsubscribe.",
        "Yes!\n\nTo unsubscribe from our updates, click here.",
        "Yes!\n\nIf you would rather not hear from me again, say so.",
        "Gern.\n\nWenn Sie keine weiteren E-Mails wünschen, genügt ein Wort.",
        "Ich melde mich nächste Woche. Keine weiteren Fragen.",
    ] {
        assert_eq!(
            after(reply(text)).states(),
            [Replied, Active, Pending],
            "{text}"
        );
    }
}

#[test]
fn an_opt_out_counts_in_the_subject_before_the_first_message_and_for_later_batches() {
    let button = Arrival {
        is_automatic: true,
        ..mail("KIM@kim.example", "Unsubscribe", "")
    };
    let mut state = after(button);
    state.approve("two", &["kim", "lee"], "2026-03-04 09:00");
    assert_eq!(
        state.states(),
        [Active, Active, OptedOut, OptedOut, Pending]
    );
}

#[test]
fn a_lift_sets_aside_only_the_mail_that_came_before_it() {
    let asking = mail("kim@kim.example", "Unsubscribe", "");
    for (lifted, expected) in [
        ("2026-03-03 10:00", Pending),
        ("2026-03-03 08:00", OptedOut),
    ] {
        let mut state = sample();
        state.lift_opt_out(&asking.from, berlin(lifted).timestamp());
        apply_earlier_opt_out(&mut state, &asking);
        assert_eq!(state.states(), [Active, Active, expected]);
    }
}

#[test]
fn an_opt_out_holds_that_is_added_while_a_message_is_on_its_way() {
    let (mut state, now) = (sample(), berlin("2026-03-02 15:00"));
    let due = crate::schedule::next(&state, &pace(""), &now).unwrap();
    assert!(state.claim(&due, now.timestamp(), 0));
    state.opt_out("kim@kim.example");
    state.record_outcome(&due, &crate::delivery::Outcome::Accepted, &pace(""));
    assert_eq!(state.states(), [Active, Active, OptedOut]);
}

#[test]
fn an_opt_out_counts_whatever_fields_it_has_but_not_in_the_owners_words() {
    let asking = || mail("alex@alex.example", &format!("Re: {SUBJECT}"), "Remove me.");
    for (mail, expected) in [
        (
            Arrival {
                is_list: true,
                ..asking()
            },
            OptedOut,
        ),
        (
            Arrival {
                is_automatic: true,
                ..asking()
            },
            OptedOut,
        ),
        (
            mail(
                "al@private.example",
                "Unsubscribe",
                "It is alex@alex.example.",
            ),
            OptedOut,
        ),
        (
            Arrival {
                from: "robin@home.example".into(),
                ..reply("Shall I remove this address?")
            },
            Replied,
        ),
    ] {
        assert_eq!(
            after(mail.clone()).states(),
            [expected, Active, Pending],
            "{mail:?}"
        );
    }
}

#[test]
fn our_own_subject_is_not_their_opt_out() {
    let mut state = sample();
    state.sequences[0].rows[0].subject = "Fewer people unsubscribe".into();
    take(
        &mut state,
        &mail(
            "alex@alex.example",
            "Re: Fewer people unsubscribe",
            "Tell me more.",
        ),
    );
    assert_eq!(state.states()[0], Replied);
}

#[test]
fn an_answer_finds_its_row_by_thread_by_sender_or_by_subject() {
    let colleague = Arrival {
        from: "lee@elsewhere.example".into(),
        ..reply("I take this over.")
    };
    for (mail, expected) in [
        (colleague, Replied),
        (mail("alex@alex.example", "Your note", "Yes."), Replied),
        (
            mail("lee@alex.example", &format!("AW: {SUBJECT}"), "Ja."),
            Replied,
        ),
        (
            mail(
                "desk@tickets.example",
                &format!("[#12] {SUBJECT}"),
                "Received.",
            ),
            AutoReplied,
        ),
        (
            mail(
                "alex@alex.example",
                &format!("Automatische Antwort: {SUBJECT}"),
                "",
            ),
            AutoReplied,
        ),
        (
            Arrival {
                is_automatic: true,
                ..reply("Back on Monday.\n\nUnsubscribe")
            },
            AutoReplied,
        ),
    ] {
        assert_eq!(
            after(mail.clone()).states(),
            [expected, Active, Pending],
            "{mail:?}"
        );
    }
}

#[test]
fn other_mail_changes_nothing() {
    let from_alex = || mail("alex@alex.example", "News", "Unsubscribe");
    for mail in [
        mail("lee@elsewhere.example", "Unsubscribe", ""),
        mail("kim@kim.example", "Lunch?", ""),
        mail("complaints@airline.example", "Your complaint", ""),
        mail("press@elsewhere.example", "Abuse report 2026: trends", ""),
        Arrival {
            is_list: true,
            ..from_alex()
        },
        Arrival {
            message_id: Some(FIRST.into()),
            ..from_alex()
        },
        Arrival {
            arrived: 1_700_000_000,
            ..mail("alex@alex.example", "Old, and just filed", "")
        },
        report("alex@alex.example", "Action: delayed\nStatus: 4.7.1"),
        report("alex@alex.example", "Action: relayed\nStatus: 2.0.0"),
        report("\"alex@alex.example\"@evil.example", "Action: failed"),
        returning(FIRST, report("robin@home.example", "Action: failed")),
        Arrival {
            feedback_report: Some("Feedback-Type: auth-failure".into()),
            ..mail("", "", "")
        },
    ] {
        assert_eq!(after(mail.clone()), sample(), "{mail:?}");
    }
}

#[test]
fn a_report_that_could_mean_two_rows_or_either_fate_holds_them() {
    let crossed = returning(
        FIRST,
        report("sam@sam.example", "Action: failed\nStatus: 5.1.1"),
    );
    let prose = "Could not be delivered to alex@alex.example or sam@sam.example.";
    for mail in [
        crossed,
        mail("postmaster@provider.example", "Notice", prose),
    ] {
        let state = after(mail);
        assert_eq!(state.states(), [BounceHeld, BounceHeld, Pending]);
        assert_eq!(state.sequences[0].halts, [""; 0]);
    }
    let blaming = returning(
        FIRST,
        report("sam@sam.example", "Action: failed\nStatus: 5.7.1"),
    );
    assert_eq!(
        after(blaming).sequences[0].halts,
        ["sender_blocked:alex", "sender_blocked:sam"]
    );
    let vague = mail(
        "postmaster@provider.example",
        "Notice",
        "About alex@alex.example.",
    );
    assert_eq!(after(vague).states(), [BounceHeld, Active, Pending]);
}

#[test]
fn only_a_bounce_that_blames_the_sender_halts_by_itself() {
    for (fields, halts) in [
        (
            "Status: 5.1.1\nDiagnostic-Code: smtp; 550 <spam@alex.example> unknown",
            false,
        ),
        (
            "Status: 5.4.1\nDiagnostic-Code: smtp; 550 Recipient address rejected: Access denied",
            false,
        ),
        (
            "Status: 5.7.133\nDiagnostic-Code: smtp; 550 this group is closed",
            false,
        ),
        (
            "Status: 4.4.7\nDiagnostic-Code: smtp; mx.spamfilter.example [5.7.1.9] timed out",
            false,
        ),
        ("Status: 5.7.1", true),
        ("Status: 5.0.0\nDiagnostic-Code: smtp; 550-5.7.26 no", true),
        (
            "Status: 5.0.0\nDiagnostic-Code: smtp; 554 Message\n  rejected as spam.",
            true,
        ),
        (
            "Status: 5.0.0\nDiagnostic-Code: smtp; 554 see zen.spamhaus.org",
            true,
        ),
    ] {
        let state = after(report(
            "<alex@alex.example>",
            &format!("Action: failed\n{fields}"),
        ));
        assert_eq!(state.states(), [Bounce, Active, Pending], "{fields}");
        let expected = Vec::from_iter(halts.then_some("sender_blocked:alex"));
        assert_eq!(state.sequences[0].halts, expected, "{fields}");
    }
}

#[test]
fn the_bounce_rate_needs_both_the_count_and_the_share() {
    for (settings, halts) in [
        ("", true),
        ("bounce_halt_min = 3", false),
        ("bounce_halt_rate = 0.7", false),
    ] {
        let (mut state, pace) = (sample(), pace(settings));
        state.tick(&pace, &berlin("2026-03-02 15:00")).unwrap();
        for address in ["alex@alex.example", "sam@sam.example"] {
            apply(&mut state, &report(address, "Action: failed"), &[], &pace);
        }
        let expected = Vec::from_iter(halts.then_some("bounce_rate:sam"));
        assert_eq!(state.sequences[0].halts, expected, "{settings}");
    }
}

#[test]
fn a_complaint_halts_its_batch_or_all_and_only_once() {
    let abuse = || Arrival {
        feedback_report: Some("Feedback-Type: abuse".into()),
        ..mail("fbl@provider.example", "FW: Hello", "")
    };
    for (complaint, expected, halted) in [
        (returning(FIRST, abuse()), Complaint, [true, false]),
        (
            mail(
                "abuse@isp.example",
                "Spam complaint",
                "Mail to alex@alex.example.",
            ),
            Complaint,
            [true, false],
        ),
        (abuse(), Active, [true, true]),
    ] {
        let mut state = sample();
        state.approve("two", &["lee"], "2026-03-02 15:00");
        take(&mut state, &complaint);
        assert_eq!(state.states()[0], expected);
        assert_eq!(
            state.has_opted_out("alex@alex.example"),
            expected == Complaint
        );
        assert_eq!(
            Vec::from_iter(state.sequences.iter().map(|one| !one.halts.is_empty())),
            halted
        );

        state.sequences[0].halts.clear();
        take(&mut state, &complaint);
        assert_eq!(state.sequences[0].halts, [""; 0]);
    }
}

const SAMPLES: [&str; 3] = [
    "Final-Recipient: rfc822; alex@alex.example\nAction: failed\nStatus: 5.7.1\n",
    "On Monday, Robin wrote:\n> Hi\n\nBitte keine weiteren E-Mails.\n-- \nAlex",
    "<sam@sam.example>: host mx said: 550 5.1.1 User unknown\n\nMessage-ID: <one.sam.0@home.example>",
];

proptest::proptest! {
    #![proptest_config(orga_garble::seeded())]

    #[test]
    fn any_mail_only_ever_stops_mail(text in orga_garble::text(SAMPLES), is_report: bool) {
        let from = if is_report { "mailer-daemon@provider.example" } else { "alex@alex.example" };
        let mut changed = sample();
        take(&mut changed, &Arrival { returned: text.clone(), ..mail(from, &text, &text) });
        for (new, old) in changed.states().into_iter().zip(sample().states()) {
            assert!(new == old || new > Completed);
        }
    }
}
