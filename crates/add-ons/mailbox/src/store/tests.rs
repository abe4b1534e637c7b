use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use orga_api::MIB;
use orga_api::mailbox::{MessageType, Priority, Readership};
use proptest::prelude::*;

use super::*;
use crate::names::{Identity, Party};

const DAY: i64 = 24 * 60 * 60 * 1000;
const PAGE: Page = Page {
    limit: 20,
    bytes: MIB,
};
const READ: Mark = Mark {
    read: true,
    completed: None,
    outcome: None,
};

const LIMITS: Limits = Limits {
    quota: 64 * MIB,
    keep_days: 90,
};

fn store() -> Store {
    let state = State::in_memory(MIGRATIONS).unwrap();
    Store::new(state, LIMITS)
}

impl Store {
    fn at<T>(&self, now: i64, steps: impl FnOnce(&Transaction) -> StoreResult<T>) -> T {
        self.transact_at(now, steps).unwrap().0
    }

    fn number(&self, sql: &str) -> i64 {
        (self
            .state
            .read(|db| db.query_one(sql, [], |row| row.get(0))))
        .unwrap()
    }
}

fn user(name: &str) -> Identity {
    Identity {
        party: Party::plain(name.split('@').next().unwrap()),
        name: name.to_owned(),
    }
}

fn note<'a>(from: &'a Identity, to: &str) -> NewMessage<'a> {
    NewMessage {
        envelope: Envelope {
            account: from.party.account.clone(),
            recipient: to.to_owned(),
            holder: (to != "*").then(|| user(to).party.account),
        },
        sender: &from.name,
        kind: MessageType::Note,
        priority: Priority::Normal,
        audience: Readership::All,
        subject: "Hello",
        body: "",
        reply_to: None,
        lifetime: None,
    }
}

fn inbox(reader: &Identity) -> Inbox<'_> {
    Inbox {
        reader,
        addresses: reader.addresses(),
        is_leader: false,
        after: None,
    }
}

/// The instructions that SQLite runs for the count, for `check` in both orders, and for a new
/// reader's `check`, after a past of all that could slow them down.
fn costs(rounds: usize) -> StoreResult<[u64; 4]> {
    fn transaction(db: &Connection) -> Transaction<'_> {
        Transaction {
            db,
            now: 0,
            limits: LIMITS,
            is_read_only: false,
            events: RefCell::default(),
        }
    }
    let (ann, bob, new) = (user("ann"), user("bob"), user("new"));
    let mut db = Connection::open_in_memory()?;
    db.execute_batch(&(MIGRATIONS.concat() + "BEGIN"))?;
    db.set_prepared_statement_cache_capacity(STATEMENTS);
    // It stays unread, so a mark for "all before this is read" would never move.
    transaction(&db).send(&note(&ann, "*"))?;
    for _ in 0..rounds {
        let tx = transaction(&db);
        for to in ["*", "bob"] {
            tx.acknowledge(&bob, &tx.send(&note(&ann, to))?.id, READ)?;
        }
        tx.send(&note(&bob, "*"))?;
        tx.send(&note(&ann, "cat"))?;
        tx.send(&NewMessage {
            audience: Readership::Leaders,
            ..note(&ann, "*")
        })?;
    }
    transaction(&db).send(&note(&ann, "bob"))?;

    let steps = Arc::new(AtomicU64::new(0));
    let counter = steps.clone();
    let count_one = move || counter.fetch_add(1, Ordering::Relaxed) == u64::MAX;
    db.progress_handler(1, Some(count_one))?;
    db.flush_prepared_statement_cache();
    let check = |who, order, expected| {
        let (found, _) = transaction(&db).check(&inbox(who), order, PAGE, Mark::default())?;
        assert_eq!(found.len(), expected);
        StoreResult::Ok(steps.swap(0, Ordering::Relaxed))
    };
    assert_eq!(transaction(&db).count_unread(&inbox(&bob))?, 2);
    Ok([
        steps.swap(0, Ordering::Relaxed),
        check(&bob, Order::OldestFirst, 2)?,
        check(&bob, Order::NewestFirst, 2)?,
        check(&new, Order::NewestFirst, PAGE.limit)?,
    ])
}

#[test]
fn check_and_the_count_take_the_same_steps_with_20_000_messages_as_with_200() {
    let (few, many) = (costs(40).unwrap(), costs(4_000).unwrap());
    assert!(few.iter().all(|&steps| steps > 100), "{few:?}");
    assert_eq!(many, few);
}

#[test]
fn runs_that_expired_messages_parted_are_joined() {
    let (store, ann, bob) = (store(), user("ann"), user("bob"));
    store.at(0, |tx| {
        (0..50).try_for_each(|_| {
            tx.acknowledge(&bob, &tx.send(&note(&ann, "*"))?.id, READ)?;
            let lifetime = Some(Duration::from_secs(1));
            tx.send(&NewMessage {
                lifetime,
                ..note(&ann, "*")
            })
            .map(drop)
        })
    });
    let runs = || store.number("SELECT count(*) FROM settled WHERE reader = 'bob'");
    assert_eq!(runs(), 50);

    store.at(DAY, |tx| tx.remove_expired());

    assert_eq!(store.at(DAY, |tx| tx.count_unread(&inbox(&bob))), 0);
    assert_eq!(runs(), 1);
}

#[test]
fn an_agent_is_offline_after_a_minute_and_forgotten_in_the_end() {
    let (store, ann) = (store(), user("ann"));
    let profile = Profile {
        name: "Ann",
        role: None,
        session: "one",
        pid: 7,
    };
    for registry in [Registry::Agents, Registry::Clients] {
        store.at(0, |tx| tx.register(registry, &ann, &profile));
    }
    let listed = |now, only_online| store.at(now, |tx| tx.agents(only_online)).len();
    let purged = |now| store.at(now, |tx| tx.purge_clients());

    assert_eq!((listed(59_999, true), purged(59_999)), (1, 0));
    assert_eq!((listed(60_000, true), purged(60_000)), (0, 1));
    assert_eq!(listed(60_000, false), 1);

    for number in 0..200 {
        let session = user(&format!("ann@{number}"));
        store.at(DAY, |tx| tx.register(Registry::Agents, &session, &profile));
    }
    assert_eq!((listed(DAY, true), listed(DAY, false)), (200, 200));
    store.at(91 * DAY, |tx| tx.remove_expired());
    assert_eq!(listed(91 * DAY, false), 0);
}

const NAMES: [&str; 4] = ["ann", "bob", "bob@2", "*"];

/// What the runs stand in for.
fn unread_by_plain_search(tx: &Transaction, reader: &Identity) -> StoreResult<BTreeSet<String>> {
    let found = tx.all(
        "SELECT id FROM messages WHERE recipient IN (?1, ?2, '*') AND sender <> ?1 AND gone_at > ?3
         AND seq NOT IN (SELECT seq FROM receipts WHERE reader = ?1)",
        rusqlite::params![reader.name, reader.party.account, tx.now],
        |row| row.get(0),
    )?;
    Ok(found.into_iter().collect())
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn the_gaps_hold_exactly_what_is_unread(
        steps in prop::collection::vec((0..6, 0..3_usize, 0..40_usize), 0..80),
    ) {
        let (store, mut ids) = (store(), Vec::new());
        for (now, (action, who, choice)) in (0..).zip(steps) {
            let who = user(NAMES[who]);
            let order = [Order::OldestFirst, Order::NewestFirst][choice % 2];
            store.at(now, |tx| {
                match action {
                    0..=2 => {
                        let lifetime = (action == 0).then(|| Duration::from_millis(choice as u64));
                        let note = note(&who, NAMES[(choice % 6).min(3)]);
                        ids.push(tx.send(&NewMessage { lifetime, ..note })?.id);
                    }
                    3 if !ids.is_empty() => {
                        tx.acknowledge(&who, &ids[choice % ids.len()], READ)?;
                    }
                    4 => drop(tx.check(&inbox(&who), order, Page { limit: 1, ..PAGE }, READ)?),
                    _ => drop(tx.remove_expired()?),
                }
                let all = Page { limit: 500, ..PAGE };
                let (found, _) = tx.check(&inbox(&who), order, all, Mark::default())?;
                assert_eq!(tx.count_unread(&inbox(&who))?, found.len() as u64);
                let found: BTreeSet<_> = found.into_iter().map(|message| message.id).collect();
                assert_eq!(found, unread_by_plain_search(tx, &who)?);
                Ok(())
            });
        }

        while store.at(91 * DAY, |tx| tx.remove_expired()) {}
        for table in ["messages", "receipts", "settled", "usage WHERE messages OR receipts"] {
            assert_eq!(store.number(&format!("SELECT count(*) FROM {table}")), 0, "{table}");
        }
    }
}
