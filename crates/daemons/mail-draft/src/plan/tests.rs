use jiff::Timestamp;

use super::*;
use crate::content::{Content, Senders};
use crate::message::Composed;

fn id(number: u128) -> DraftId {
    DraftId::from_number(number)
}

fn ours(number: u128, revision: u32, uid: u32) -> Copy {
    let senders = Senders {
        main: "robin@home.example".parse().unwrap(),
        aliases: Vec::new(),
        signature: None,
        owner_addresses: Vec::new(),
    };
    let asked = orga_api::wire::arguments(r#"{"to":["a@example.org"],"body":"Hi"}"#).unwrap();
    let composed = Composed::new(
        Content::new(asked, &senders).unwrap(),
        Timestamp::UNIX_EPOCH,
    );
    let salt = serde_json::from_str(r#""5a17""#).unwrap();
    let bytes = composed.unwrap().number(id(number), revision, &salt).bytes;
    let own = OwnDraft::verify(MessageUid { validity: 1, uid }, &bytes);
    assert!(own.is_some());
    Copy {
        own,
        ..owners(number)
    }
}

fn owners(number: u128) -> Copy {
    Copy {
        id: id(number),
        has_marker: true,
        is_deleted: false,
        own: None,
    }
}

fn flagged(copy: Copy) -> Copy {
    Copy {
        is_deleted: true,
        ..copy
    }
}

fn uids(removal: &Removal) -> Vec<u32> {
    removal.messages().iter().map(|at| at.uid).collect()
}

#[test]
fn the_newest_revision_wins_and_then_the_highest_uid() {
    let copies = [
        ours(1, 2, 10),
        ours(1, 2, 11),
        ours(1, 1, 12),
        ours(2, 1, 13),
    ];
    assert_eq!(current(&copies, &id(1), Some(2)).unwrap().at().uid, 11);
    assert_eq!(
        current(&copies, &id(1), Some(1)).unwrap_err().code,
        Code::Conflict
    );
    assert_eq!(uids(&leftovers(&copies)), [10, 12]);
}

#[test]
fn nothing_of_a_draft_that_the_owner_edited_is_removed() {
    let copies = [ours(1, 1, 10), ours(1, 2, 11), owners(1)];
    assert_eq!(
        delete(&copies, &id(1), None).unwrap_err().code,
        Code::Conflict
    );
    assert_eq!(leftovers(&copies), Removal::default());
}

#[test]
fn a_draft_that_the_owner_flagged_as_deleted_is_gone_but_not_expunged_in_passing() {
    let copies = [flagged(ours(1, 1, 10)), ours(2, 1, 11), flagged(owners(3))];
    assert_eq!(
        current(&copies, &id(1), None).unwrap_err().code,
        Code::NotFound
    );
    assert_eq!(uids(&delete(&copies, &id(2), None).unwrap()), [11]);
    assert_eq!(uids(&delete(&copies, &id(1), None).unwrap()), [10]);
    assert_eq!(
        delete(&copies, &id(3), None).unwrap_err().code,
        Code::NotFound
    );
}

#[test]
fn an_update_stands_only_beside_the_old_revision() {
    let (old, new) = (|uid| ours(1, 1, uid), |uid| ours(1, 2, uid));
    let (base, revised) = (old(10).own.unwrap(), new(12).own.unwrap());
    for (copies, expected, removed) in [
        (vec![old(10), new(12)], "stands", vec![10]),
        (vec![old(11), new(12)], "stands", vec![11]),
        (vec![old(10), owners(1), new(12)], "overtaken", vec![12]),
        (vec![new(12), new(13)], "overtaken", vec![12, 13]),
        (vec![], "overtaken", vec![]),
        (vec![flagged(old(10)), new(12)], "only new", vec![12]),
        (vec![new(10)], "only new", vec![10]),
        (vec![old(10)], "only old", vec![]),
        (vec![old(10), flagged(new(12))], "only old", vec![]),
    ] {
        let (outcome, removal) = match after_update(&copies, &base, revised.revision()) {
            Outcome::Stands(removal) => ("stands", removal),
            Outcome::Overtaken(removal) => ("overtaken", removal),
            Outcome::OnlyNew(removal) => ("only new", removal),
            Outcome::OnlyOld => ("only old", Removal::default()),
        };
        assert_eq!((outcome, uids(&removal)), (expected, removed));
    }
}
