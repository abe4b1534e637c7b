//! Opaquely signed mail.

use crate::support::assistant::INJECTION;
use crate::support::containers::signed;
use crate::support::*;

const SIGNED: &str = "application/pkcs7-mime; smime-type=signed-data";

fn envelope(media_type: &str, data: impl AsRef<[u8]>) -> Mail {
    let outer = mail().subject("Outer").without_body();
    outer.attach("smime.p7m", media_type, data)
}

fn show(world: &World) -> serde_json::Value {
    world.ok("mail-read", &["show", &world.newest_ref()])["messages"][0].take()
}

#[test]
fn it_is_shown_searched_and_forwarded_as_the_mail_inside() {
    let scan = Vec::from_iter((0..1_200_000_u32).map(|at| (at % 251) as u8));
    for (has_index, scan) in [(true, &scan[..]), (false, &scan[..100])] {
        let mut world = World::new();
        world.set("mail.main.index", has_index);
        let inner = mail().from("boss@example.org").subject("Inner");
        let inner = (inner.body("Come on Tuesday.")).attach("a.txt", "text/plain", "Quokka");
        let inner = inner.attach("scan.png", "image/png", scan);
        world.deliver([envelope(SIGNED, signed(inner.bytes()))]);

        let shown = show(&world);
        assert_eq!(shown["text"], "Come on Tuesday.");
        assert!(shown["subject"] == "Outer" && text(&shown["from"]).contains("dana@"));
        assert_eq!(each(&shown["attachments"], "name"), ["a.txt", "scan.png"]);
        let reference = text(&shown["ref"]);
        let file = world.ok("mail-read", &["attachment", reference, "2"]);
        assert_eq!(file["text"], "Quokka");
        if has_index {
            world.indexed();
            assert_eq!(world.search(&["--words", "tuesday quokka"]).len(), 1);
        }
        assert_eq!(world.search(&["--text", "on tuesday"]).len(), 1);
        assert!(world.search(&["--text", "wednesday"]).is_empty());

        let forward = ["create", "--forward", reference, "--to", "a@example.org"];
        world.ok("mail-draft", &forward);
        let draft = world.drafts().remove(0).bytes;
        let draft = mail_parser::MessageParser::new().parse(&draft).unwrap();
        assert!(draft.body_text(0).unwrap().contains("Come on Tuesday."));
        assert!(draft.attachments().any(|one| one.contents() == scan));
    }
}

#[test]
fn it_is_unwrapped_under_any_label_before_a_footer_and_when_signed_twice() {
    let world = World::new();
    let once = signed("Content-Type: text/html\r\n\r\n<p>Hello<i hidden> not</i>");
    let twice = signed(envelope(SIGNED, &once).bytes());
    for mail in [
        envelope("application/x-pkcs7-mime", &once),
        envelope("application/octet-stream", &once),
        envelope(SIGNED, &once).attach("footer.txt", "text/plain", "A list"),
        envelope(SIGNED, twice),
    ] {
        world.deliver([mail]);
        assert_eq!(show(&world)["text"], "Hello");
    }
}

#[test]
fn what_is_inside_is_judged_and_a_release_follows_it() {
    let world = World::new();
    let order = envelope(SIGNED, signed(mail().body(INJECTION).bytes()));
    world.deliver([order.clone()]);
    world.indexed();
    assert_eq!(show(&world)["disposition"], "quarantine");
    let file = world.write("signed.eml", order.bytes());
    let screened = world.command("orga").args(["screen", &file]).output();
    let screened = String::from_utf8(screened.unwrap().stdout).unwrap();
    assert!(screened.contains("prompt_injection_pattern"), "{screened}");

    world.ok("mail-read", &["release", &world.newest_ref()]);
    world.deliver([order]);
    world.indexed();
    assert_eq!(show(&world)["text"], INJECTION);

    let code = mail().body("Twój kod logowania:\n\n482913\n");
    world.deliver([envelope(SIGNED, signed(code.bytes()))]);
    assert!(text(&show(&world)["text"]).ends_with("[code]"));
}

#[test]
fn one_that_cannot_be_unwrapped_is_held() {
    let world = World::new();
    let whole = signed(mail().bytes());
    let nest = (0..3).fold(whole.clone(), |inner, _| {
        signed(envelope(SIGNED, inner).bytes())
    });
    for data in [&whole[..100], &nest] {
        world.deliver([envelope(SIGNED, data)]);
        assert_eq!(show(&world)["reasons"][0], "message_processing_failed");
        assert_eq!(show(&world)["disposition"], "quarantine");
    }
}

#[test]
fn encrypted_mail_stays_an_attachment() {
    let world = World::new();
    let enveloped = b"\x30\x80\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x03\xa0\x80";
    world.deliver([envelope("application/pkcs7-mime", enveloped)]);
    assert_eq!(each(&show(&world)["attachments"], "name"), ["smime.p7m"]);
    let refused = world.call("mail-read", &["attachment", &world.newest_ref(), "1"]);
    assert!(refused.message().contains("encrypted"));
}
