//! The process that parses attachments.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::daemons::program;
use crate::support::pdf::{file_of, pdf_of, stream};
use crate::support::*;

/// Each of its forms draws the next a hundred times, so it is never done.
fn endless_pdf() -> String {
    let drawing = |next: usize| format!("/Resources<</XObject<</X {next} 0 R>>>>");
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".to_owned(),
        format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R{}>>",
            drawing(5)
        ),
        stream("", "/X Do"),
    ];
    let form = "/Subtype/Form/BBox[0 0 612 792]";
    let content = "/X Do ".repeat(100);
    objects.extend((6..12).map(|next| stream(&format!("{form}{}", drawing(next)), &content)));
    objects.push(stream(form, ""));
    file_of(&objects)
}

fn workers(world: &World) -> Vec<String> {
    let pid = world.pid("mail-read");
    let is_child = |status: &String| status.contains(&format!("\nPPid:\t{pid}\n"));
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let statuses = processes.filter_map(|one| fs::read_to_string(one.path().join("status")).ok());
    (statuses.filter(is_child))
        .filter(|status| !status.contains("zombie"))
        .collect()
}

#[test]
fn a_slow_file_holds_up_no_other_and_ends_with_its_request() {
    let mut world = World::new();
    world.set("mail.main.index", false);
    let both = mail().attach("slow.pdf", "application/pdf", endless_pdf());
    world.deliver([both.attach("a.pdf", "application/pdf", pdf_of(&["(Fine) Tj"], ""))]);
    let reference = world.newest_ref();

    let mut slow = world.connect("mail-read");
    let request = json!({"v": 1, "op": "attachment", "args": {"ref": reference, "part": "2"}});
    slow.send(format!("{request}\n"));
    eventually("its worker runs", || workers(&world).len() == 1);
    let other = world.ok("mail-read", &["attachment", &reference, "3"]);
    assert_eq!(other["text"], "Fine");
    assert!(!workers(&world).is_empty());

    drop(slow);
    eventually("its worker is gone", || workers(&world).is_empty());
}

#[test]
fn a_missing_worker_is_an_error_and_leaves_no_gap_in_the_index() {
    let world = World::new();
    world.deliver([mail().attach("a.pdf", "application/pdf", pdf_of(&["(Quokka) Tj"], ""))]);
    let alone = world.path("orga-mail-read-daemon");
    // A file that this process wrote could still be open in another test's child, and so not run.
    let daemon = program("orga-mail-read-daemon");
    let copied = Command::new("cp").arg(daemon).arg(&alone).status();
    assert!(copied.unwrap().success());
    world.start_through("mail-read", |usual| {
        let mut command = world.command_at(alone.as_ref());
        command.args(usual.get_args());
        command
    });
    let reference = world.newest_ref();
    for raw in [false, true] {
        let arguments = json!({"ref": reference, "part": "2", "raw": raw});
        let refused = world.wire("mail-read", "attachment", arguments);
        assert_eq!(refused.code(), "unavailable");
        assert!(refused.message().contains("cannot start orga-extract"));
    }
    eventually("the index has tried", || {
        let status = world.wire("mail-read", "status", json!({}));
        status.line.contains("cannot start orga-extract") || status.line.contains("unreadable")
    });

    world.restart("mail-read");
    world.indexed();
    assert_eq!(world.search(&["--words", "quokka"]).len(), 1);
}
