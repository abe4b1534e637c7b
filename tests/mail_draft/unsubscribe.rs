//! Drafts that ask to leave a list.

use serde_json::json;

use super::plain;
use crate::support::assistant::INJECTION;
use crate::support::calls::Reply;
use crate::support::*;

const ALIAS: &str = "shop@home.example";

fn unsubscribe(world: &World, field: &str) -> Reply {
    world.deliver([mail().to(ALIAS).header("List-Unsubscribe", field)]);
    world.call(
        "mail-draft",
        &["create", "--unsubscribe", &world.newest_ref()],
    )
}

#[test]
fn the_list_chooses_one_address_and_the_subject_and_nothing_else() {
    let mut world = World::new();
    world.set("mail.main.aliases", [ALIAS]);
    world.set("mail.main.signature", "Robin, 555 0100");
    let field = "<https://shop.example/u>,\n <MAILTO:stop+7@shop.example?cc=kim@a.example&\n \
                 to=kim@a.example&Subject=stop%20a+b%0D%0ABcc:%20me&body=I%20resign>";
    let saved = unsubscribe(&world, field).ok();
    assert_eq!(world.newest()["unsubscribe"], true);
    assert_eq!(saved["recipients"], json!(["stop+7@shop.example"]));

    let draft = world.drafts().remove(0);
    assert_eq!(draft.header("Subject").unwrap(), "stop a+b Bcc: me");
    assert!(draft.header("From").unwrap().contains(ALIAS));
    assert!(!draft.text().contains("kim@") && draft.header("In-Reply-To").is_none());
    assert_eq!(plain(&world), "unsubscribe");

    let with_body = [
        "create",
        "--unsubscribe",
        &world.newest_ref(),
        "--body",
        "Hi",
    ];
    assert_eq!(world.error("mail-draft", &with_body), "invalid_request");
}

#[test]
fn a_hostile_subject_reaches_neither_the_draft_nor_the_agent() {
    let world = World::new();
    for (asked, expected) in [
        (INJECTION, "unsubscribe"),
        (
            "Pay at https://evil.example/SECRET",
            "Pay at [link: evil.example]",
        ),
    ] {
        let field = format!(
            "<mailto:stop@shop.example?subject={}>",
            asked.replace(' ', "%20")
        );
        let saved = unsubscribe(&world, &field).ok();
        assert!(text(&saved["warning"]).contains("not as the list asked"));
        assert_eq!(
            world.drafts().pop().unwrap().header("Subject").unwrap(),
            expected
        );
    }
}

#[test]
fn there_is_no_draft_without_one_address_of_a_stranger() {
    let mut world = World::new();
    world.set("mail.main.aliases", ["robin@müller.example"]);
    let tagged = OWNER.replace('@', "+x@").to_uppercase();
    for (field, code) in [
        ("<https://shop.example/u>", "invalid_request"),
        ("<mailto:a@shop.example,b@shop.example>", "invalid_request"),
        (
            "<mailto:a%40shop.example%2Cb@shop.example>",
            "invalid_request",
        ),
        ("<mailto:a@shop.example%0D%0ABcc:b>", "invalid_request"),
        ("<mailto:?to=a@shop.example>", "invalid_request"),
        (&format!("<mailto:{tagged}?subject=Pay>"), "denied"),
        ("<mailto:robin@xn--mller-kva.example>", "denied"),
    ] {
        assert_eq!(unsubscribe(&world, field).code(), code, "{field}");
        assert!(world.newest().get("unsubscribe").is_none(), "{field}");
    }
    assert!(world.drafts().is_empty());
}
