use orga_api::{CAPABILITIES, mail_draft, mail_read};
use serde_json::json;

use super::*;

fn arguments(capability: &Capability, words: &[&str]) -> Result<Value> {
    let words = ["client"].iter().chain(words).map(OsString::from).collect();
    match parse(capability, words)? {
        Invocation::Operation(_, arguments) => Ok(arguments.into()),
        _ => panic!("not an operation"),
    }
}

#[test]
fn every_definition_makes_a_sound_command_line_with_help() {
    for capability in CAPABILITIES {
        command(capability).debug_assert();
        for definition in capability.commands() {
            let (summary, parameters) = definition.describe();
            assert!(!summary.is_empty(), "{}", definition.about.name);
            for parameter in parameters {
                assert!(!parameter.help.is_empty(), "{}", parameter.name);
            }
        }
    }
}

#[test]
fn flags_become_the_wires_arguments() {
    let read = |words| arguments(&mail_read::CAPABILITY, words).unwrap();
    assert_eq!(
        read(&[
            "search",
            "--folder",
            "A",
            "--folder=B",
            "--has-attachment",
            "--limit",
            "5"
        ]),
        json!({"folder": ["A", "B"], "has_attachment": true, "limit": 5})
    );
    assert_eq!(read(&["show", "a", "b"]), json!({"refs": ["a", "b"]}));
    assert_eq!(
        read(&["attachment", "a", "2"]),
        json!({"ref": "a", "part": "2"})
    );
}

#[test]
fn a_value_may_begin_with_a_dash_but_not_swallow_a_flag() {
    let create = |body| arguments(&mail_draft::CAPABILITY, &["create", "--body", body]);
    assert_eq!(create("- milk").unwrap(), json!({"body": "- milk"}));
    assert_eq!(
        create("--quote").unwrap_err().message,
        "--body: its value is missing before --quote"
    );
}

#[test]
fn a_usage_error_says_what_was_meant() {
    let refusal = |words| arguments(&mail_read::CAPABILITY, words).unwrap_err();
    assert_eq!(
        refusal(&["search", "--sinse", "7d"]).hint.unwrap(),
        "Did you mean --since?"
    );
    assert_eq!(refusal(&["serach"]).hint.unwrap(), "Did you mean search?");
    assert_eq!(refusal(&[]).message, "no operation was given");
    assert!(
        refusal(&["search", "--from", "a", "--from", "b"])
            .message
            .contains("multiple times")
    );
}
