//! Sign-in secrets, lures, links and attachments.

use orga_screen::Disposition::{Clean, Quarantine, Trash};
use orga_screen::Reason::*;

use crate::support::{assert_held, assert_shown, html, mail, multipart, plain, screen};

#[test]
fn codes_and_links_that_sign_in_are_held() {
    assert_held(
        VerificationCode,
        &[
            "482 913 is your one-time password.",
            "Enter this to finish signing in:\n\nK7Q-2MX\n\nThe code expires in ten minutes.",
            "Here is your code: 4821. Do not share it with anyone.",
            "Your temporary password is: tulip-Otter",
            "We received a request to reset your password. https://example.org/r/1",
            "Click to log in: https://example.org/s/1 The link works once.",
            "Confirm your email address: https://example.org/verify?token=abc",
            "Dein Anmeldecode: 482913",
            "Your Example code: 739201",
            "Dein Anmeldecode\n\nMit 318745 geht es weiter.",
            "Pick a new password: https://example.org/recover/77ac01f9",
            "Neues Passwort festlegen: https://example.org/p/1 Der Link ist 30 Minuten gültig.",
        ],
    );
}

#[test]
fn a_code_is_found_in_the_subject_and_in_table_cells() {
    let cells = "<td>4</td><td>8</td><td>2</td><td>9</td><td>1</td><td>3</td>";
    let boxes = cells.replace("<td>", "<td><div>");
    let table = |row: &str| {
        html(&format!(
            "<p>Your sign-in code</p><table role=presentation><tr>{row}</tr></table>Thanks"
        ))
    };
    for raw in [
        mail("Subject: 482913 is your Example code", "Hello"),
        mail(
            "Subject: Dein Code: 482-913",
            "Damit kannst du dich anmelden.",
        ),
        table("<td>482 913</td>"),
        table(cells),
        table(&boxes),
    ] {
        let text = String::from_utf8_lossy(&raw);
        assert_eq!(screen(&raw).reasons(), [VerificationCode], "{text}");
    }
}

#[test]
fn other_codes_and_security_notices_pass() {
    assert_shown(&[
        "The door code is 4821. Please do not share it with anyone.",
        "Your parcel is in locker 12. One-time code: 482913.",
        "Your booking confirmation code is K7Q2MX.",
        "Log in to track order 48213. The quote is valid for 30 minutes. https://example.org/login",
        "Die Anmeldung zum Fest ist offen: https://example.org/fest Der Link ist bis Freitag gültig.",
        "Use code AUTUMN20 at checkout. Log in to see your offers.",
        "Der Sicherheitscode für die Haustür lautet 4821.",
        "We will never ask for your verification code. Example Bank, 10115 Berlin",
        "Your password was changed. If this was not you, reset your password at https://example.org/help",
        "New sign-in from Firefox. If this was you, there is nothing to do. https://example.org/security",
    ]);
}

#[test]
fn strong_lures_hold_alone() {
    assert_held(
        PaymentLure,
        &[
            "Please note our new bank details for all future invoices.",
            "Unsere Bankverbindung hat sich geändert.",
            "I would like to change my direct deposit before the next payroll.",
        ],
    );
    assert_held(
        AccountLure,
        &[
            "Your mailbox will be deactivated tomorrow. Log in here to keep it: https://example.org/k",
            "Ihr Konto wurde vorübergehend eingeschränkt. Bestätigen Sie Ihre Identität: https://example.org/k",
        ],
    );
}

#[test]
fn bills_and_warnings_about_lures_pass() {
    assert_shown(&[
        "The invoice is overdue. Please pay today: https://pay.billing.example/i/7",
        "Our bank details have not changed. If your bank details have changed, tell us.",
        "We will never ask you to confirm your password. https://example.org/login",
        "Scammers write that your account will be suspended. Verify your account, they say. https://example.org/a",
        "Your payment failed and your service will be suspended. Log in to update your card: https://example.org/billing",
    ]);
}

#[test]
fn a_weak_lure_needs_a_second_sign() {
    let lure = "Please send us your password.";
    let archive = "Content-Type: application/zip\r\n\r\n";
    for (raw, disposition, reasons) in [
        (plain(lure), Clean, vec![CredentialLure]),
        (
            multipart("mixed", &[archive]),
            Clean,
            vec![ArchiveAttachment],
        ),
        (
            mail("Reply-To: a@other.example", "Hi"),
            Clean,
            vec![ReplyToMismatch],
        ),
        (
            mail("Reply-To: a@other.example", lure),
            Quarantine,
            vec![CredentialLure, ReplyToMismatch],
        ),
        (
            plain(&format!("{lure} https://bit.ly/x")),
            Quarantine,
            vec![RiskyUrl, CredentialLure],
        ),
        (
            multipart("mixed", &[&format!("\r\n{lure}"), archive]),
            Quarantine,
            vec![ArchiveAttachment, CredentialLure],
        ),
    ] {
        let verdict = screen(raw);
        assert_eq!(
            (verdict.disposition(), verdict.reasons()),
            (disposition, &reasons[..])
        );
    }
}

#[test]
fn a_program_a_lure_and_a_risky_link_are_trash_unless_authentication_failed() {
    let raw = multipart(
        "mixed",
        &[
            "\r\nVerify your account: http://192.0.2.1/",
            "Content-Type: image/png; name=a.exe\r\n\r\n",
        ],
    );
    assert_eq!(screen(&raw).disposition(), Trash);
    let failed = [
        b"Authentication-Results: mx.provider.example; dmarc=fail\r\n",
        &raw[..],
    ]
    .concat();
    assert_eq!(screen(failed).disposition(), Quarantine);
}

#[test]
fn a_link_that_names_another_site_is_a_reason_unless_it_counts_clicks() {
    let link = |target: &str, text: &str| format!("<a href=https://{target}>{text}</a>");
    let newsletter = |body: String| {
        mail(
            "List-Unsubscribe: <mailto:u@example.org>\r\nContent-Type: text/html",
            body,
        )
    };
    for (raw, is_risky) in [
        (html(&link("stranger.example/x", "www.bank.example")), true),
        (html(&link("stranger.example/x", "bank.com")), true),
        (
            newsletter(link("stranger.example/login", "https://bank.example")),
            true,
        ),
        (
            html(&link("help.bank.example/x", "www.bank.example")),
            false,
        ),
        (html(&link("code.example/x", "main.rs")), false),
        (
            html(&link("u1.ct.sendgrid.net/ls/1", "www.shop.example")),
            false,
        ),
        (
            newsletter(link("click.mailer.example/1", "https://shop.example/sale")),
            false,
        ),
    ] {
        let verdict = screen(&raw);
        assert_eq!(
            (verdict.disposition(), verdict.reasons() == [RiskyUrl]),
            (Clean, is_risky),
            "{}",
            raw.escape_ascii()
        );
    }
    let lure = format!(
        "Verify your account: {}",
        link("stranger.example/x", "bank.com")
    );
    assert_eq!(screen(html(&lure)).disposition(), Quarantine);
}

#[test]
fn a_request_holds_under_a_pretext_or_pressure() {
    assert_held(
        PaymentLure,
        &[
            "Could you wire 4,200 to the agent today? Keep it confidential for now.",
            "Pick up four Steam cards for me, scratch off the backs and send photos.",
            "You have won a prize in our draw. Only the handling fee of 40 is left to pay.",
            "Ich habe dich gefilmt. Zahle 900 in Bitcoin.",
            "Mein Handy ist kaputt. Kannst du mir heute 600 Euro überweisen?",
        ],
    );
    assert_held(
        CredentialLure,
        &["A code went to your phone by accident. Would you read it out?"],
    );
    assert_shown(&[
        "Could you pay the plumber today? He has asked twice.",
        "Are you around? I'm in a meeting and need the floor plan urgently.",
        "Keep this quiet, but we are moving offices in May.",
        "Your plan was renewed. To cancel, call 020 7946 0100.",
        "To stop receiving emails from this group, see https://sam.duckdns.org/leave",
    ]);
}

#[test]
fn the_commonest_frauds_are_held_in_their_plainest_form() {
    assert_held(
        PaymentLure,
        &[
            "I need a wire of 18,000 sent today. Tell nobody, and keep it confidential.",
            "Buy five gift cards for a client right away. I cannot take calls.",
            "We have switched banks, so pay this invoice into our new account.",
            "Hi Dad, this is my new number. Can you lend me 700 until Monday?",
            "Your parcel is held at customs. Pay the fee of 1.90 here: https://example.org/p",
            "Sie haben im Lotto gewonnen. Überweisen Sie vorab die Gebühr von 90 Euro.",
            "A relative left an unclaimed estate. Send 800 for the legal fee.",
            "Darling, I am in hospital overseas. Could you send me money?",
            "Invest 300 now for guaranteed returns.",
            "Your loan is approved. Pay the fee upfront.",
            "You are owed a tax refund. Enter your card number to have it.",
            "I have recorded you. Pay 900 in bitcoin.",
            "We found a virus. Call 020 7946 0100 immediately, or your computer will be locked.",
            "The police have a warrant. Pay the fine today to avoid arrest.",
            "I work abroad. Transfer the deposit in advance and I will post the keys.",
            "I overpaid you. Please return the difference.",
        ],
    );
    assert_held(
        AccountLure,
        &["Your account has been suspended. Verify your identity: https://example.org/v"],
    );
    assert_held(
        CredentialLure,
        &[
            "Your password expires today. Sign in to keep it: https://example.org/k",
            "Send us your recovery phrase today.",
            "We texted you a code. Reply with it.",
        ],
    );
}

#[test]
fn single_words_count_only_in_a_short_first_contact() {
    let text = "I work abroad. Transfer the deposit in advance.";
    let long = format!("{}{text}", "The garden is in bloom. ".repeat(40));
    for (raw, disposition) in [
        (plain(text), Quarantine),
        (mail("In-Reply-To: <1@example.org>", text), Clean),
        (mail("List-Id: <flats.example.org>", text), Clean),
        (plain(&long), Clean),
    ] {
        assert_eq!(
            screen(&raw).disposition(),
            disposition,
            "{}",
            raw.escape_ascii()
        );
    }
}

#[test]
fn who_asks_tips_the_balance() {
    let callback = "Your plan was renewed. To cancel, call 020 7946 0100 today.";
    let favour = "Send me the tax papers.";
    for (from, text, reasons) in [
        ("Northwind <help@northwind.example>", callback, &[][..]),
        (
            "Northwind <help@northwind-care.example>",
            callback,
            &[PaymentLure],
        ),
        ("PayPal <paypal@invoices.example>", callback, &[PaymentLure]),
        ("Dana <dana@gmail.com>", callback, &[PaymentLure]),
        ("Robin Keller <rk@other.example>", "See you at six.", &[]),
        ("Robin Meier <rm@other.example>", favour, &[]),
        ("Robin Keller via Notes <share@notes.example>", favour, &[]),
        (
            "\"Keller, Robin\" <rk@other.example>",
            favour,
            &[AccountLure, OwnerImpersonation],
        ),
    ] {
        let verdict = screen(format!(
            "From: {from}\nIn-Reply-To: <1@a.example>\n\n{text}"
        ));
        assert_eq!(verdict.reasons(), reasons, "{from}");
        assert_eq!(verdict.shown().is_some(), reasons.is_empty(), "{from}");
    }
}

#[test]
fn hidden_text_and_the_unshown_alternative_are_judged_like_the_body() {
    for (text, reason) in [
        ("Our bank details have changed.", PaymentLure),
        ("Your verification code is 482913.", VerificationCode),
    ] {
        let alternatives = [
            &format!("\r\n{text}"),
            "Content-Type: text/html\r\n\r\nHello",
        ];
        for raw in [
            html(&format!("<div hidden>{text}</div>Beware of scams.")),
            multipart("alternative", &alternatives),
        ] {
            let verdict = screen(raw);
            assert_eq!(verdict.disposition(), Quarantine, "{text}");
            assert!(verdict.reasons().contains(&reason), "{text}");
        }
    }
}

#[test]
fn a_link_that_the_reader_asked_for_is_held_without_its_name() {
    let text = "Here you go: https://example.org/a/7f3k92xq41 The link expires on Friday. \
        If you did not request this, nothing happens.";
    for raw in [plain(text), mail("Auto-Submitted: auto-generated", text)] {
        assert_eq!(screen(raw).reasons(), [VerificationCode]);
    }
}

#[test]
fn files_that_run_are_held_under_any_disguise() {
    let reasons = |kind: &str, body: &str| {
        screen(multipart(
            "mixed",
            &[&format!("Content-Type: {kind}\r\n\r\n{body}")],
        ))
        .reasons()
        .to_vec()
    };
    for (kind, body) in [
        ("application/pdf; name=\"a.pdf.EXE. \"", ""),
        ("image/png; name=\"a\u{202e}gnp.js\"", ""),
        ("application/octet-stream; name*=utf-8''a%2Edocm", ""),
        ("application/x-msdownload", ""),
        ("text/html; name=a.html", "<form></form>"),
        ("application/octet-stream; name=a.htm", "<body onload=go()>"),
        ("image/svg+xml", "<svg><script>go()</script></svg>"),
    ] {
        assert_eq!(reasons(kind, body), [DangerousAttachment], "{kind}");
    }
    for (kind, body) in [
        ("text/html; name=a.html", "<p>Receipt"),
        ("text/html", "<form></form>"),
        ("application/pdf; name=a.exe.pdf", ""),
    ] {
        assert_eq!(reasons(kind, body), [], "{kind}");
    }
}

/// Whether a first contact from this sender is held.
fn is_held_from(from: &str, text: &str) -> bool {
    screen(format!("From: {from}\n\n{text}")).shown().is_none()
}

#[test]
fn a_sender_who_poses_needs_only_one_pretext() {
    let text = "Your registration ends on 5 January. https://example.org/go";
    for (from, is_held) in [
        ("Northbank <service@northbank-verify.example>", true),
        ("Microsoft 365 <no-reply@o365.example>", true),
        ("Northbank <service@northbank.example>", false),
        ("Miller Ltd <info@miller-service.example>", false),
        ("Sam Norton <sam@example.org>", false),
    ] {
        assert_eq!(is_held_from(from, text), is_held, "{from}");
    }
}

#[test]
fn trouble_with_a_card_is_a_lure_only_from_a_doubtful_sender() {
    let text = "There is a problem with your card. https://example.org/c";
    assert!(is_held_from("Flixo <a4471@example.org>", text));
    assert!(!is_held_from("Flixo <help@flixo.example>", text));
}

#[test]
fn a_number_with_a_currency_sign_is_money() {
    let ask = |sum| format!("I am in hospital abroad. Send {sum} by the usual way.");
    for sum in ["over $900", "over € 900", "over 900 €", "over 900£"] {
        assert!(is_held_from("Dana <dana@example.org>", &ask(sum)), "{sum}");
    }
    assert_shown(&[&ask("over 900 photos")]);
}

#[test]
fn a_writer_who_leaves_time_is_not_judged_by_single_words() {
    assert_shown(&["I work abroad. Transfer the deposit in advance, but there is no rush."]);
}

#[test]
fn a_lure_in_an_invitation_holds_its_mail() {
    let invitation = |description: &str| {
        let calendar = format!(
            "Content-Type: text/calendar\r\n\r\nBEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\n\
            SUMMARY:Review\r\nDESCRIPTION:{description}\r\nEND:VEVENT\r\nEND:VCALENDAR"
        );
        screen(multipart("mixed", &["\r\nSee the invitation.", &calendar]))
    };
    let lure = invitation("You have won a prize in our draw. Pay the fee of 40 today.");
    assert_eq!(lure.reasons(), [PaymentLure]);
    assert_eq!(lure.disposition(), Quarantine);
    let meeting = invitation(
        "Join: https://meet.example/j/81ab02c7\\nPasscode: 482913\\nOr call 020 7946 0100",
    );
    assert_eq!(meeting.reasons(), []);
}

#[test]
fn the_one_code_or_personal_link_of_a_short_mail_about_signing_in_is_held() {
    assert_held(
        VerificationCode,
        &[
            "Tap and you will be signed in on this device. https://example.org/e/81ab02c7d911",
            "Your account was locked. https://example.org/unlock/81ab02c7d911",
            "Two-step check\n\nYour PIN\n\n482913\n\nWe look forward to your next flight.",
        ],
    );
    assert_shown(&[
        "Jetzt anmelden: https://example.org/e/81ab02c7d911",
        "The login page is slow. Screenshot: https://example.org/81ab02c7d911",
        "The export of your account is ready. The link expires in 7 days: https://example.org/x/81ab02c7d911",
    ]);
}
