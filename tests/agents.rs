//! How an agent plugs in: `orga-mcp` and `orga instructions`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::*;

/// An MCP client that speaks plain JSON-RPC.
pub struct Mcp {
    server: Child,
    output: BufReader<ChildStdout>,
}

impl Mcp {
    pub fn start(mut command: Command) -> Self {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, output };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let greeting = client.request("initialize", hello);
        assert!(text(&greeting["result"]["instructions"]).contains(UNTRUSTED));
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    pub fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line.parse().unwrap()
    }

    pub fn tools(&mut self) -> Value {
        self.request("tools/list", json!({}))["result"]["tools"].take()
    }

    /// The wire's reply, whose failure `isError` has to mirror.
    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        let result =
            self.request("tools/call", json!({"name": name, "arguments": arguments}))["result"]
                .take();
        let reply: Value = text(&result["content"][0]["text"]).parse().unwrap();
        assert_eq!(result["isError"], reply["ok"] == false);
        reply
    }
}

impl Drop for Mcp {
    /// Waiting closes its input, and that has to end it.
    fn drop(&mut self) {
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn the_tool_list_is_small_and_has_no_path_and_nothing_of_an_owners() {
    // With no daemon to ask, it is at its longest.
    let tools = Mcp::start(World::new().command("orga-mcp")).tools();

    let names = "mail_folders mail_search mail_show mail_thread mail_attachment mail_inbox mail_ack mail_status \
        draft_create draft_update draft_show draft_list draft_delete draft_status \
        calendar_events calendar_free calendar_status \
        calendar_create calendar_update calendar_delete calendar_undo calendar_write_status write_preview";
    assert_eq!(each(&tools, "name"), names.split(' ').collect::<Vec<_>>());
    let listed = tools.to_string();
    assert!(listed.len() < 13_900, "{} bytes", listed.len());
    for key in ["attach", "body_file", "output"] {
        assert!(!listed.contains(&format!("\"{key}\":")), "{key}");
    }
    let hints = |name: &str| {
        &list(&tools)
            .iter()
            .find(|tool| tool["name"] == name)
            .unwrap()["annotations"]
    };
    assert_eq!(hints("mail_show"), &json!({"readOnlyHint": true}));
    assert_eq!(
        hints("draft_create"),
        &json!({"readOnlyHint": false, "destructiveHint": false})
    );
    assert_eq!(
        hints("calendar_delete"),
        &json!({"readOnlyHint": false, "destructiveHint": true})
    );
}

#[test]
fn tools_answer_as_the_clients_do_and_one_daemon_down_spoils_no_other() {
    let world = World::new();
    world.deliver([mail().subject("Büro")]);
    let expected = world.ok("mail-read", &["search"]);
    world.start("mail-draft");
    let mut mcp = Mcp::start(world.command("orga-mcp"));

    assert_eq!(
        mcp.call("calendar_events", json!({}))["error"]["code"],
        "unavailable"
    );
    assert_eq!(mcp.call("mail_search", json!({"unread": null})), expected);
    assert_eq!(
        mcp.call("mail_search", json!({"limit": 201}))["error"]["code"],
        "too_large"
    );
    let saved = mcp.call(
        "draft_create",
        json!({"reply": expected["messages"][0]["ref"], "body": "Yes"}),
    );
    assert_eq!(
        world.shown_draft(text(&saved["draft"]["id"]))["subject"],
        "Re: Büro"
    );
}

#[test]
fn no_tool_opens_a_file_or_does_what_is_for_owners() {
    let world = World::new();
    world.deliver([mail().attach("a.txt", "text/plain", "Hi")]);
    let (reference, file) = (world.newest_ref(), world.write("private", "Hi"));
    world.start("mail-draft");
    let mut mcp = Mcp::start(world.command("orga-mcp"));

    for (name, arguments) in [
        ("draft_create", json!({"to": [OWNER], "body_file": file})),
        (
            "draft_create",
            json!({"to": [OWNER], "body": "Hi", "attach": [file]}),
        ),
        (
            "mail_attachment",
            json!({"ref": reference, "part": "2", "output": "saved"}),
        ),
    ] {
        assert!(
            text(&mcp.call(name, arguments)["error"]["message"]).ends_with("no tool takes a path")
        );
    }
    let numbered = mcp.call("mail_attachment", json!({"ref": reference, "part": 2}));
    assert_eq!(numbered["text"], "Hi");
    let release = json!({"name": "mail_release", "arguments": {"ref": reference}});
    assert_eq!(
        mcp.request("tools/call", release)["error"]["message"],
        "there is no such tool"
    );
}

#[test]
fn a_waiting_call_holds_up_no_other() {
    let world = World::new();
    world.start("mail-read");
    let mut mcp = Mcp::start(world.command("orga-mcp"));
    let wait = json!({"name": "mail_inbox", "arguments": {"wait": 3600}});
    mcp.send(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": wait}));
    eventually("it is idling", || world.imap().sent().contains(" IDLE"));

    assert_eq!(mcp.call("mail_folders", json!({}))["ok"], true);
}

#[test]
fn an_agent_is_offered_only_what_it_was_granted() {
    if skipped_without_root() {
        return;
    }
    let world = World::new();
    for name in CAPABILITIES {
        world.open_to_everyone(name);
    }

    let tools = Mcp::start(world.command_as(READER, "orga-mcp")).tools();
    assert!(
        each(&tools, "name")
            .iter()
            .all(|name| text(name).starts_with("mail_"))
    );
    assert!(tools.to_string().contains("\"since\"") && !tools.to_string().contains("\"account\""));

    let page = world
        .command_as(READER, "orga")
        .args(["instructions", "--skill"])
        .output()
        .unwrap()
        .stdout;
    let page = String::from_utf8(page).unwrap();
    assert!(
        page.starts_with("---\nname: orga\n") && page.contains("## Triage"),
        "{page}"
    );
    assert!(
        !page.contains("orga-mail-draft") && !page.contains("`release`"),
        "{page}"
    );
}

#[test]
fn instructions_rest_on_no_guess() {
    let world = World::new();
    let page = calls::Reply::of(world.command("orga").arg("instructions"));
    assert_eq!(page.code(), "unavailable");
}
