//! One-time codes in recent mail are masked, and other numbers stay.

use orga_mime::Message;
use orga_screen::{
    Context, Document, Mail, Policy, mask_every_shape, screen_document, screen_mail,
};
use proptest::prelude::*;

use crate::support::{html, mail, multipart, plain, policy};

fn recent() -> Context {
    Context {
        is_recent: true,
        ..Context::default()
    }
}

/// `None` if the mail is held.
fn shown(raw: &[u8], policy: &Policy) -> Option<Mail> {
    screen_mail(&Message::parse(raw), policy, recent()).shown()
}

fn text(raw: &[u8]) -> String {
    shown(raw, &policy()).expect("it is not held").text
}

fn file_text(text: &str) -> String {
    let document = Document {
        text: text.into(),
        ..Document::default()
    };
    let verdict = screen_document(document, "", &policy(), recent());
    let mut document = verdict.shown().expect("it is not held");
    document.codes.mask(&mut document.text);
    document.text
}

/// Each template has `{}` where the code stands.
fn assert_masked(templates: &[&str], codes: &[&str]) {
    let mut wrong = Vec::new();
    for template in templates {
        for code in codes {
            let mail = shown(&plain(&template.replace("{}", code)), &policy());
            let text = mail.map(|mail| mail.text);
            if text.as_deref() != Some(&template.replace("{}", "[code]")) {
                wrong.push((template, code, text));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_shape_is_masked_after_a_word_for_code() {
    assert_masked(
        &[
            "Twój kod logowania: {}",
            "Kirjautumiskoodisi on alla.\n\n{}\n\nKiitos!",
        ],
        &[
            "4829",
            "48291",
            "482913",
            "4829137",
            "48291375",
            "482913756",
            "482 913",
            "482-913",
            "4829 1375",
            "48 29 13",
            "482 9137",
            "4 8 2 9 1 3",
            "٤٨٢٩١٣",
            "۴۸۲۹۱۳",
            "४८२९१३",
            "４８２９１３",
            "๔๘๒๙๑๓",
            "7KQ2MX",
            "K7Q 2MX",
            "ABCD-EFGH",
            "XKQTMB",
            "MOLIRA",
            "xkqtmb",
            "x7kq2m",
            "aX_k9Q",
            "tulip-amber-otter-lamp",
            "9f86d081884c7d659a2feaa0c55ad015",
        ],
    );
}

#[test]
fn a_code_is_masked_inside_a_sentence_in_any_script() {
    assert_masked(
        &[
            "Введите код {} на странице входа.",
            "{} es tu código de acceso.",
            "您的验证码是{}，请勿告诉他人。",
            "認証コードは{}です。",
            "인증번호는 {}입니다.",
            "รหัสยืนยันของคุณคือ{}ครับ",
            "رمز التحقق هو {} فلا تشاركه.",
            "आपका लॉगिन कोड {} है।",
        ],
        &["4829", "482913", "482 913", "7KQ2MX"],
    );
}

#[test]
fn six_digits_that_stand_out_in_a_short_mail_need_no_known_word() {
    assert_masked(
        &[
            "Vel ombra tish.\n\n{}\n\nSarn.",
            "Vel ombra: {}",
            "Vel *{}* tish.",
            "Vel ombra tish {}.",
        ],
        &["482913", "482 913", "४८२९१३"],
    );
    assert_eq!(text(&plain("Vel ombra: G-482913")), "Vel ombra: G-[code]");
}

#[test]
fn a_code_with_one_digit_to_a_cell_is_masked() {
    let cells = "<td>4</td><td>8</td><td>2</td><td>9</td><td>1</td><td>3</td>";
    let page = format!("<p>Twój kod</p><table><tr>{cells}</tr></table>");
    assert_eq!(text(&html(&page)), "Twój kod\n\n[code]");
    assert_masked(&["Twój kod\n\n{}"], &["4\n8\n2\n9\n1\n3"]);
}

#[test]
fn a_code_that_a_layout_cuts_into_pieces_is_masked() {
    assert_masked(
        &[
            "Twój kod: {}",
            "Konto | Dana\nKod | {}\nWażny | dziś",
            "Kod logowania\n\n| | {}\n\n5 minut",
            "Kod logowania to {} na dziś.",
        ],
        &[
            "482 | 913",
            "48 | 29 | 13",
            "482 | | 913",
            "482 | - | 913",
            "482\t913",
            "482; 913",
            "4; 8; 2; 9; 1; 3",
            "4 82 913",
            "4 8 2 9 1 3",
            "482~~913",
            "48^29^13",
            "K7Q 2MX",
            "K7Q | 2MX",
            "x7~~kq~~2m",
            "x 7 k q 2 m",
        ],
    );
    assert_masked(
        &["Vel ombra\n\n{}\n\nSarn | Tish"],
        &["482 | 913", "4 82 913"],
    );
    assert_masked(&["Vel ombra: {}"], &["48 2913"]);
    assert_masked(
        &["Kod logowania: {} | 10 minut", "PIN | {} | OK"],
        &["4829"],
    );
    assert_masked(&["PIN | {} | OK"], &["482 | 913"]);
    let boxes = ["4", "82", "913"]
        .map(|piece| format!("<span style=display:inline-block;width:80px>{piece}</span>"));
    assert_eq!(
        text(&html(&format!("Kod: {}", boxes.concat()))),
        "Kod: [code]"
    );
    assert_eq!(text(&html("Kod: 48<s>29</s>13")), "Kod: [code]");
}

#[test]
fn the_numbers_in_a_row_are_not_joined_to_a_code() {
    for body in [
        "Qty | Price\n120 | 450",
        "Seen this week:\n\n120 | 450\n\n130 | 470",
        "120 4500\n13 4700",
        "Item code | Qty | Price\nLamp | 120 | 450",
        "Code | 12 | 450",
        "code;482;913",
        "Code review | 120 | 135\nMeetings | 40 | 35",
        "Item | Tax code | Qty | Price\nBolt | 10 | 25 | 40\n\nLog in to see more.",
        "Logins | 120 | 135\n\nLog in to see more.",
    ] {
        assert_eq!(text(&plain(body)), body);
    }
}

#[test]
fn another_name_nearby_does_not_excuse_a_code() {
    assert_masked(
        &[
            "Tu código para confirmar el pedido: {}",
            "Giriş için Acme Bank kodu: {}",
        ],
        &["482913"],
    );
}

#[test]
fn every_spelling_of_a_code_is_masked() {
    let body = "Twój kod: 482 913\n\nhttps://app.example/in?c=x482913y albo ٤٨٢٩١٣";
    let file = "Content-Type: image/png; name=kod_482-913.png\r\n\r\nx";
    let first = format!("Content-Type: text/plain; charset=utf-8\r\n\r\n{body}");
    let policy = Policy {
        keep_links: Some(vec!["*".into()]),
        ..policy()
    };
    let mail = shown(&multipart("mixed", &[&first, file]), &policy).unwrap();
    assert_eq!(
        mail.text,
        "Twój kod: [code]\n\nhttps://app.example/in?c=x[code]y albo [code]"
    );
    assert_eq!(mail.attachments[0].name.as_deref(), Some("kod_[code].png"));
}

#[test]
fn a_short_code_is_not_masked_inside_a_longer_number() {
    assert_eq!(
        text(&plain("Twój kod: 4829\n\nFaktura 7748291")),
        "Twój kod: [code]\n\nFaktura 7748291"
    );
}

#[test]
fn a_code_in_the_subject_is_masked() {
    let mail = shown(&mail("Subject: 482913 - Acme kod", "Witaj!"), &policy()).unwrap();
    assert_eq!(mail.subject, "[code] - Acme kod");
}

#[test]
fn a_list_of_codes_is_masked_to_its_end_however_long() {
    for count in [10, 200] {
        let codes: Vec<_> = (0..count).map(|n| format!("7K{n:03}Q2X")).collect();
        let shown = text(&plain(&format!("Kody logowania:\n{}", codes.join("\n"))));
        assert_eq!(shown.matches("[code]").count(), count);
        assert!(!shown.contains("Q2X"));
    }
}

#[test]
fn other_numbers_stay() {
    let texts = [
        "Invoice 482913 for EUR 1250 is due. Flight LH1234 leaves from 10115 Berlin.",
        "Order number:\n\n482913",
        "Kundennummer: 482913",
        "Numer zamówienia: 7KQ2MX",
        "ご注文番号：482913",
        "Code de réservation : 7KQ2MX",
        "Booking code: 7KQ2MX",
        "Postal code: 10115",
        "See ticket #482913 and INV-482913.",
        "Total: 482913 EUR",
        "Total: ¥482913",
        "Phone: 030 482913",
        "Anna\n+49 30 482 913\n555-0142",
        "Date: 2026-10-12T17:00:00Z\n\n12.10.2026\n\n2026",
        "The code is in commit 9f86d08, since version 4.8.2913.",
        "Use the discount code SAVE20 at checkout.",
        "Meeting ID: 812 4829 1375\nPasscode: 482913",
        "I read the code.\n\nThanks\n\nDana",
        "Acme Ltd\n1 Hill Road\nSingapore 048583",
        "Sent with\n\nPowerPoint",
        "Acme Ltd\n1 Hill Road\nSpringfield, IL 62704",
    ];
    let changed: Vec<_> = (texts.iter())
        .map(|body| text(&plain(body)))
        .filter(|shown| shown.contains("[code]"))
        .collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn a_file_keeps_its_numbers_and_loses_its_code() {
    let rows: Vec<_> = (482_901..482_941).map(|n| n.to_string()).collect();
    for data in [
        format!("Code\n{}", rows.join("\n")),
        format!("code,count\n{},7", rows.join(",7\n")),
        "Acme Ltd\n\nInvoice\n482913\n\n771204\nLamp\n\n49.00".into(),
    ] {
        assert_eq!(file_text(&data), data);
    }
    assert_eq!(
        file_text("Twój kod logowania: 482913"),
        "Twój kod logowania: [code]"
    );
}

#[test]
fn without_a_setting_every_shape_is_masked() {
    let mut subject = "Acme 2026: 482 913, 7KQ2MX or ABCD-EFGH".to_owned();
    assert!(mask_every_shape(&mut subject));
    assert_eq!(subject, "Acme 2026: [code], [code] or [code]");
}

proptest! {
    #[test]
    fn no_mix_of_digits_keywords_and_separators_breaks_the_masks(
        body in "(kod|İ|ẞ|码|番号|[0-9]{1,6}|[A-Za-z]{1,4}|[٤４Ａ𝟜]|No\\. |[-_ \n|:.*#!·º€–\u{a0}]){0,40}",
    ) {
        if let Some(mut mail) = shown(&plain(&body), &policy()) {
            prop_assert_eq!(mail.text.contains("[code]"), !mail.codes.is_empty());
            mask_every_shape(&mut mail.text);
        }
    }
}

#[test]
fn a_named_code_is_masked_though_a_sign_ties_it_to_its_neighbour() {
    assert_masked(
        &[
            "您的验证码{},5分钟内有效",
            "Twój kod logowania: #{}",
            "OTP={}",
            "Kod logowania: {}/ważny 5 minut",
        ],
        &["482913", "4829"],
    );
    assert_masked(
        &[
            "Tu código es {}.caduca pronto",
            "Tu código de verificación es #{}",
        ],
        &["482913"],
    );
}

#[test]
fn small_tables_tickets_and_account_numbers_stay() {
    for body in [
        "1 | 4\n2 | 7\n3 | 5",
        "A | 1\nB | 2\nC | 3",
        "[Tracker] PROJ-4821\n\nThe code is ready for review.",
        "Book it to code 4410/200, please.",
    ] {
        assert_eq!(text(&plain(body)), body);
    }
}

#[test]
fn a_sentence_about_signing_in_needs_no_word_for_code() {
    assert_masked(
        &["Wpisz {} w aplikacji, aby się zalogować."],
        &["4829", "482913"],
    );
}

#[test]
fn cells_with_a_dash_between_them_are_one_code() {
    assert_masked(
        &["Twój kod logowania\n\n{}\n\n5 minut"],
        &["4 | 8 | 2 | - | 9 | 1 | 3", "K | 7 | Q | - | 2 | M | X"],
    );
}

#[test]
fn a_code_for_signing_in_is_masked_in_a_long_file_too() {
    let prose = "Ogród wygląda w tym roku bardzo ładnie.\n".repeat(300);
    let shown = file_text(&format!("Twój kod logowania to 482913.\n{prose}"));
    assert!(shown.starts_with("Twój kod logowania to [code]."));
}

#[test]
fn a_code_with_dots_between_its_groups_is_masked_near_a_keyword() {
    assert_masked(
        &[
            "Twój kod: {}",
            "{} es tu código de verificación.",
            "Kirjautumiskoodisi on alla.\n\n{}\n\n5 minuuttia",
        ],
        &["482.913", "48.29.13", "482·913", "४८२.९१३"],
    );
    assert_masked(&["Twój kod logowania: {}"], &["4829.1375", "K7Q.2MX"]);
}

#[test]
fn a_sign_for_number_does_not_excuse_a_code_for_signing_in() {
    for sign in ["Nº ", "n° ", "No. ", "Nr.: ", "№", "#"] {
        let masked = |template: &str, codes| assert_masked(&[&template.replace('§', sign)], codes);
        masked("Código de verificación §{}", &["4829", "482913"]);
        masked("Twój kod logowania to §{}.", &["4829", "482913"]);
        masked("Wpisz §{} w aplikacji, aby się zalogować.", &["482913"]);
        masked("Votre connexion\n\n§{}", &["482913"]);
    }
}

#[test]
fn a_code_that_is_glued_to_a_word_is_masked() {
    assert_masked(
        &[
            "Do logowania: kod{}",
            "Tu código{} caduca en 5 minutos",
            "Kod logowania to{}ważny krótko",
        ],
        &["4829", "482913"],
    );
    assert_masked(&["{}es tu código de verificación"], &["482913"]);
}

#[test]
fn a_code_with_symbols_is_masked_after_a_keyword() {
    assert_masked(
        &[
            "Twój kod: {}",
            "Kod logowania to {} na dziś.",
            "Kirjautumiskoodisi on alla.\n\n{}\n\n5 minuuttia",
        ],
        &["a7#K9!x2", "Xy$kP&qr", "48*29+13", "p@ss7W-rd"],
    );
}

#[test]
fn amounts_names_and_tickets_in_those_forms_stay() {
    for body in [
        "Einwohner: 482.913",
        "Der Code kostet 482.913 EUR.",
        "Sign in to see order No. 482913.",
        "Fix the login page (#4829)",
        "Nr. 482913",
        "Kod logowania wysłano do anna482913@example.org",
        "The login code is at 192.168.100.200 since 12.10.2026.",
        "R&D2026 starts on Monday.",
    ] {
        assert_eq!(text(&plain(body)), body);
    }
}
