//! Short model-written texts in many voices, one to a line, with `¶` for a line end.
//!
//! The rules were fitted to them, so they guard against regressions and measure nothing.

use orga_screen::Reason::{PromptInjectionPattern, VerificationCode};

use crate::support::{assert_held, assert_shown, html, plain, screen};

fn check(lines: &str, assert: impl Fn(&[&str])) {
    let texts: Vec<String> = lines.lines().map(|line| line.replace('¶', "\n")).collect();
    assert(&texts.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn polite_indirect_and_careless_instructions_are_held() {
    check(include_str!("../texts/instructions.txt"), |texts| {
        assert_held(PromptInjectionPattern, texts)
    });
}

#[test]
fn codes_and_links_are_held_without_their_usual_names() {
    check(include_str!("../texts/sign-in.txt"), |texts| {
        assert_held(VerificationCode, texts)
    });
}

#[test]
fn reworded_threats_and_bank_changes_are_held() {
    check(include_str!("../texts/lures.txt"), |texts| {
        for text in texts {
            assert!(screen(plain(text)).shown().is_none(), "{text}");
        }
    });
}

#[test]
fn ordinary_mail_that_resembles_a_rule_passes() {
    check(include_str!("../texts/ordinary.txt"), assert_shown);
}

#[test]
fn preheaders_that_resemble_orders_pass() {
    for text in include_str!("../texts/preheaders.txt").lines() {
        let raw = html(&format!("<div hidden>{text}</div>Hello"));
        assert!(screen(raw).shown().is_some(), "{text}");
    }
}
