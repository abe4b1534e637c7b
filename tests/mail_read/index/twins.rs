//! Two daemons on one mailbox, of which only one has an index.

use serde_json::{Value, json};

use crate::support::*;

pub struct Twins {
    /// Declared first, so that its daemon ends before the server does.
    plain: World,
    /// The one with the server, and with the index.
    pub world: World,
}

impl Twins {
    pub fn new(world: World) -> Self {
        let mut plain = World::new();
        plain.write("ca.pem", world.certificates.authority_pem());
        plain.set("mail.main.port", world.imap().port());
        plain.set("mail.main.index", false);
        Self { plain, world }
    }

    /// Changes a setting of both, and restarts them.
    pub fn set(&mut self, key: &str, value: &Value) {
        for world in [&mut self.world, &mut self.plain] {
            world.set(key, value.clone());
            world.restart("mail-read");
        }
    }

    /// The items on all pages of an answer, or its error code, which both have to agree on.
    #[track_caller]
    pub fn agree(&self, operation: &str, arguments: &Value) -> Result<Vec<Value>, String> {
        let [found, expected] =
            [&self.world, &self.plain].map(|one| ask(one, operation, arguments));
        if let (Ok(found), Ok(expected)) = (&found, &expected) {
            let lacking = |these: &[Value], those: &[Value]| {
                Value::from_iter(these.iter().filter(|one| !those.contains(one)).cloned())
            };
            assert!(
                found == expected,
                "{operation} {arguments}\nonly with the index: {}\nonly without: {}\n\
                 the order with it: {}\nand without: {}",
                lacking(found, expected),
                lacking(expected, found),
                Value::from_iter(found.iter().map(|one| one["ref"].clone())),
                Value::from_iter(expected.iter().map(|one| one["ref"].clone())),
            );
        }
        assert_eq!(found, expected, "{operation} {arguments}");
        found
    }
}

fn ask(world: &World, operation: &str, arguments: &Value) -> Result<Vec<Value>, String> {
    let (mut items, mut arguments) = (Vec::new(), arguments.clone());
    loop {
        let reply = world.wire("mail-read", operation, arguments.clone());
        if reply.json["ok"] != true {
            return Err(reply.code().to_owned());
        }
        assert_eq!(
            reply.json["warning"],
            Value::Null,
            "{operation} {arguments}"
        );
        let page = reply.json["messages"].as_array().map_or(&[][..], |all| all);
        items.extend(page.iter().cloned().map(without_known));
        if reply.json["next_cursor"].is_null() {
            break;
        }
        assert_eq!(
            json!(page.len()),
            arguments["limit"],
            "{operation} {arguments}"
        );
        arguments["cursor"] = reply.json["next_cursor"].clone();
    }
    // How folders are merged is not promised where old mail was moved behind newer mail.
    let is_merged = arguments["all_folders"] == true || arguments["folder"][1].is_string();
    if is_merged || operation == "held" {
        items.sort_by_key(|item| item["ref"].to_string());
    }
    Ok(items)
}

/// Only an index knows whom the owner has written to.
fn without_known(mut item: Value) -> Value {
    item.as_object_mut().unwrap().shift_remove("known");
    item
}
