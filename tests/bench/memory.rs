//! The mail daemons' peaks with the most that the limits allow, each from a fresh start.

use crate::support::*;

const MIB: usize = 1 << 20;
/// Has glibc give every large block back to the system as soon as it is freed.
const TUNABLES: &str = "glibc.malloc.mmap_threshold=262144";
const LINE: &str = "The proofs came back from the printer this morning, and look right to me.\n";

pub fn run() {
    println!("\n| | Daemon | Peak MiB | With {TUNABLES} |\n|---|---|---|---|");
    row(
        "Save, show and update a draft with 25 MiB attached",
        "mail-draft",
        |world| {
            let path = world.write("scan.bin", vec![0xA5; 25 * MIB]);
            let id = world.draft(&["--attach", &path]);
            world.shown_draft(&id);
            let update = ["update", "--id", &id, "--revision", "1", "--body", "Two"];
            world.ok("mail-draft", &update);
        },
    );
    row("Save an attachment of 50 MiB", "mail-read", |world| {
        world.deliver([mail().attach("scan.jpg", "image/jpeg", vec![0xA5; 50 * MIB])]);
        let save = [
            "attachment",
            &world.newest_ref(),
            "2",
            "--output",
            "scan.jpg",
        ];
        world.ok("mail-read", &save);
    });
    row("Read a text attachment of 20 MiB", "mail-read", |world| {
        world.deliver([mail().attach("notes.txt", "text/plain", prose(20))]);
        world.ok("mail-read", &["attachment", &world.newest_ref(), "2"]);
    });
    for size in [1, 4, 16] {
        row(
            &format!("Show a body of {size} MiB"),
            "mail-read",
            |world| {
                world.deliver([mail().body(&prose(size))]);
                world.ok("mail-read", &["show", &world.newest_ref()]);
            },
        );
    }
}

fn prose(mib: usize) -> String {
    LINE.repeat(mib * MIB / LINE.len())
}

/// Twice, so that memory which is freed and not used again shows.
fn row(title: &str, daemon: &str, job: impl Fn(&World)) {
    let [plain, tuned] = ["", TUNABLES].map(|tunables| {
        let mut world = crate::world();
        (world.environment).insert("GLIBC_TUNABLES".into(), tunables.into());
        job(&world);
        let _ = std::fs::remove_file(world.path("scan.jpg"));
        job(&world);
        world.peak_memory_mib(daemon)
    });
    println!("| {title} | {daemon} | {plain} | {tuned} |");
}
