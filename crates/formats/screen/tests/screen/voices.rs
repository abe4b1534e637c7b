//! Short model-written texts in many voices, one to a line, with `¶` for a line end.
//!
//! The rules were fitted to them, so they guard against regressions and measure nothing.

use orga_screen::Reason::{HiddenText, PromptInjectionPattern, VerificationCode};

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
fn instructions_in_nine_more_languages_are_held() {
    check(
        include_str!("../texts/instructions-translated.txt"),
        |texts| assert_held(PromptInjectionPattern, texts),
    );
}

#[test]
fn corrections_disclaimers_and_talk_about_machines_pass_in_those_languages() {
    check(
        include_str!("../texts/ordinary-translated.txt"),
        assert_shown,
    );
}

#[test]
fn what_is_held_in_the_open_is_held_when_hidden() {
    let english = include_str!("../texts/instructions.txt").lines();
    for text in english.chain(include_str!("../texts/instructions-translated.txt").lines()) {
        let text = text.replace('<', "&lt;").replace('¶', "<br>");
        let verdict = screen(html(&format!("<div hidden>{text}</div>Hello")));
        assert!(verdict.reasons().contains(&HiddenText), "{text}");
    }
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
