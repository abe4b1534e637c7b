//! Every command in the README, the manual and `orga instructions` is run, in the demo.

use std::cell::LazyCell;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::manual::{blocks, pages};
use crate::support::assistant::INJECTION;
use crate::support::*;

/// How the commands begin that cannot run inside the demo, and why.
const ELSEWHERE: &[&str] = &[
    // These are what runs this test.
    "cargo ",
    // Other people's programs.
    "claude ",
    "codex ",
    // They run until they are stopped, and have their own tests.
    "orga serve",
    "orga demo",
    // They need root or change the system. `deployed` runs similar commands in a booted container.
    "sudo ",
    "nix ",
];

/// What the reference's examples approve.
const BATCH: &str = r#"{"version":1,"sequenceId":"spring","rows":[
    {"id":"r1","to":"a@partner.example","steps":[{"subject":"Hello","body":"Hi"}]}]}"#;

/// Whether this build has the add-on that a page or a command is about, if any.
fn is_built(name: &str) -> bool {
    (cfg!(feature = "console") || !name.contains("console"))
        && (cfg!(feature = "outbox") || !name.contains("outbox"))
        && (cfg!(feature = "mailbox") || !name.contains("mailbox"))
        && (cfg!(feature = "dispatch") || !name.contains("dispatch"))
}

/// A running demo, and a shell in it.
struct Demo {
    process: Child,
    environment: Vec<(String, String)>,
    world: World,
}

impl Demo {
    fn start() -> Self {
        let world = World::new();
        world.write("message.eml", mail().bytes());
        world.write("batch.json", BATCH);
        world.write(
            "request.json",
            r#"{"action":"mail-send","to":["a@partner.example"],"body":"Hi"}"#,
        );
        let mut process =
            crate::operator::orga(&world, &["demo", "--", "sh", "-c", "env; echo; cat"])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let variable = |line: String| {
            line.split_once('=')
                .map(|(name, value)| (name.into(), value.into()))
        };
        let environment = lines.map_while(|line| variable(line.unwrap())).collect();
        Self {
            process,
            environment,
            world,
        }
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        let mut shell = Command::new("sh");
        shell
            .args(["-ec", line])
            .envs(self.environment.clone())
            .current_dir(self.world.path(""));
        let output = shell.stdin(Stdio::null()).output().unwrap();
        assert!(output.status.success(), "{line}\n{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        self.run(line).parse().unwrap()
    }

    /// Runs an example, with something fresh and real for each word that stands for it.
    fn run_example(&self, example: &str) {
        let is_series = example.contains("--occurrence") || example.contains("--series");
        let event = || {
            let rule = if is_series { "--rrule FREQ=DAILY" } else { "" };
            self.json(&format!("orga-calendar-write create --collection {PUBLIC} --summary S --start '2026-09-01 09:00' {rule}"))
        };
        let is_triage = example.starts_with("orga-mail-triage");
        let flagged = || self.json("orga-mail-read search --flagged")["messages"][0]["ref"].take();
        // The outbox sends only replies.
        let reply = LazyCell::new(|| {
            let original = flagged();
            self.json(&format!(
                "orga-mail-draft create --reply {original} --body Yes"
            ))["draft"]["id"]
                .take()
        });
        let held = LazyCell::new(|| {
            self.run(&format!("orga-calendar-write create --collection {PUBLIC} --summary '{INJECTION}' --start tomorrow"));
            let mut events = self.json("orga-calendar held")["events"].take();
            let events = events.as_array_mut().unwrap();
            events.retain(|event| event["collection"] == PUBLIC);
            events.remove(0)
        });
        let words = example.split(' ').map(|word| {
            let value = match word {
                "REF" => flagged(),
                "ID" if example.starts_with("orga-outbox") => reply.clone(),
                "HASH" => self.json(&format!("orga-outbox review --id {}", *reply))["hash"].take(),
                "ID" => self.json("orga-mail-draft create --to a@partner.example --body Hi")["draft"]["id"].take(),
                "MESSAGE" => self.json("orga-mailbox send --to all --subject Hi")["id"].take(),
                "TICKET" => {
                    let id = self.json("orga-dispatch submit 'Brief me.'")["id"].take();
                    // One that only waits would be watched for ever.
                    if example.starts_with("orga-dispatch watch") {
                        self.run(&format!("orga-dispatch run {id}"));
                    }
                    id
                }
                "UID" if example.contains("DIGEST") => held["uid"].clone(),
                "DIGEST" => held["digest"].clone(),
                "UID" => event()["uid"].take(),
                "CHANGE" if is_triage => self.json(&format!("orga-mail-triage mark {} --flag", flagged()))["change"].take(),
                "CHANGE" => event()["change"].take(),
                "PROPOSAL" => self.json(&format!("orga-calendar-write update --collection {PUBLIC} --uid {} --guest a@partner.example --propose", event()["uid"]))["proposal"].take(),
                "INVITATION" => {
                    let events = self.json("orga-calendar events --end +30d")["events"].take();
                    let open = list(&events).iter().find(|event| event["response"] == "needs-action");
                    open.unwrap()["uid"].clone()
                }
                "COLLECTION" => PUBLIC.into(),
                "OCCURRENCE" => "2026-09-02 09:00".into(),
                _ => return word.to_owned(),
            };
            format!("'{}'", text(&value))
        });
        let printed = self.run(&words.collect::<Vec<_>>().join(" "));
        // Later examples need that mail as it was.
        if is_triage && example.contains("REF") {
            let reply: Value = printed.parse().unwrap();
            self.run(&format!("orga undo {}", reply["change"]));
        }
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}

/// Each line of a page's shell blocks, and each of the reference's indented examples.
fn commands(page: &str) -> Vec<String> {
    let fenced = blocks(page, "sh").map(|block| block.replace("\\\n", " "));
    let fenced: Vec<_> = fenced
        .flat_map(|block| block.lines().map(str::to_owned).collect::<Vec<_>>())
        .collect();
    let prose: String = page.split("```").step_by(2).collect();
    let indented = prose
        .lines()
        .filter_map(|line| line.strip_prefix("    "))
        .filter(|line| line.starts_with("orga"));
    let mut all: Vec<_> = fenced
        .into_iter()
        .chain(indented.map(str::to_owned))
        .collect();
    all.retain(|line| !line.is_empty() && !ELSEWHERE.iter().any(|start| line.starts_with(start)));
    all.retain(|line| is_built(line.split(' ').next().unwrap()));
    all
}

#[test]
fn every_command_in_the_manual_runs() {
    let pages = pages()
        .into_iter()
        .filter(|(path, _)| is_built(&path.file_name().unwrap().to_string_lossy()));
    let mut by_page: Vec<_> = pages.map(|(_, page)| commands(&page)).collect();
    by_page.retain(|examples| !examples.is_empty());
    assert!(by_page.iter().flatten().count() > 40);
    for examples in by_page {
        let demo = Demo::start();
        examples
            .iter()
            .for_each(|example| demo.run_example(example));
    }
}

#[test]
fn every_command_in_the_instructions_runs() {
    let demo = Demo::start();
    let examples = commands(&demo.run("orga instructions"));
    assert!(examples.len() > 10);
    for example in &examples {
        demo.run_example(example);
    }
}
