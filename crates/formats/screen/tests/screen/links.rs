//! What is shown in place of a link, and what stays around it.

use orga_mime::Message;
use orga_screen::Reason::{MessageProcessingFailed, RiskyUrl};
use orga_screen::{Context, Verdict, original, preview, screen_attachment, shown_text};

use crate::support::{html, mail, plain, policy, read, screen};

/// Fails with every text that is shown otherwise. `§` stands for `[link: a.example]`.
fn assert_all(show: impl Fn(&str) -> String, cases: &[(&str, &str)]) {
    let wrong: Vec<_> = (cases.iter())
        .map(|(written, right)| {
            (
                written,
                show(written),
                right.replace('§', "[link: a.example]"),
            )
        })
        .filter(|(_, shown, right)| shown != right)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// A body as it is shown. A draft that quotes it must show the same.
fn body(text: &str) -> String {
    let raw = plain(text);
    let quoted = original(&Message::parse(&raw), &policy())
        .expect("it is whole")
        .text;
    let shown = read(raw).text;
    assert_eq!(shown_text(&quoted, false, &policy()), shown);
    shown
}

fn file(media_type: &str, content: &str) -> String {
    let raw = mail(
        &format!("Content-Type: {media_type}; charset=utf-8"),
        content,
    );
    let entity = Message::parse(&raw)
        .part("1")
        .expect("it has a part")
        .clone();
    let verdict = screen_attachment(entity, &policy(), Context::default());
    verdict.and_then(Verdict::shown).expect("it is shown").text
}

#[test]
fn a_link_ends_with_its_cell() {
    for media_type in ["text/csv", "application/octet-stream; name=a.CSV"] {
        assert_all(
            |text| file(media_type, text),
            &[
                ("site,city\nhttps://a.example/x;y,Oslo", "site,city\n§,Oslo"),
                ("a;b;c\n1,5;a.example/x,y;Oslo", "a;b;c\n1,5;§;Oslo"),
                ("a\tb\nhttps://a.example/x,y\tOslo", "a\tb\n§\tOslo"),
                (
                    "\"\"\"A\"\"\nhttps://a.example/x,y\",Oslo",
                    "\"\"\"A\"\"\n§\",Oslo",
                ),
                ("5\" nail,a.example/x,a.example/y,,3", "5\" nail,§,§,,3"),
                ("https://zoom.us/j/1,Oslo", "https://zoom.us/j/1,Oslo"),
            ],
        );
    }
}

#[test]
fn a_link_ends_with_its_value_in_a_calendar_or_a_card() {
    let lines = [
        (r"NOTE:https://a.example/x\,y\nNext", r"NOTE:§\nNext"),
        (r"NOTE:One\na.example/x\, two", r"NOTE:One\n§\, two"),
        (
            r"NOTE:https://zoom.us/j/1\NNext",
            r"NOTE:https://zoom.us/j/1\NNext",
        ),
        (
            "NOTE;ALTREP=\"https://a.example/x;y\";X=1:Hall",
            "NOTE;ALTREP=\"§\";X=1:Hall",
        ),
        (
            "NOTE;X=https://a.example/x;Y=a.example/y:Hall",
            "NOTE;X=§;Y=§:Hall",
        ),
        ("URL:https\\://a.example/x,y;\r\n z", "URL:§"),
        ("ORG:a.example/x;Sales", "ORG:§;Sales"),
        ("PHOTO:data:image/png;base64,AAAA", "PHOTO:[link: data:]"),
        (
            "ATTENDEE:mailto:kim@a.example",
            "ATTENDEE:mailto:kim@a.example",
        ),
    ];
    for (media_type, start) in [
        ("text/calendar", "BEGIN:VCALENDAR\n"),
        ("text/vcard", "BEGIN:VCARD\n"),
    ] {
        assert_all(
            |line| file(media_type, &format!("{start}{line}")).replace(start, ""),
            &lines,
        );
    }
}

#[test]
fn a_link_swallows_nothing_and_leaves_no_tail() {
    assert_all(
        body,
        &[
            ("At https://a.example/@52.5,13.4;z=1, then", "At §, then"),
            ("Go <https://a.example/x~~y;>", "Go §"),
            ("Acme,https://a.example/x,Oslo", "Acme,§,Oslo"),
            (
                r#"{"a":"https:\/\/a.example\/x\u0026y\nNext","b":1}"#,
                r#"{"a":"§\nNext","b":1}"#,
            ),
            (r#""say \"https://a.example/x\" now""#, r#""say \"§\" now""#),
            (
                "x <u v='https://a.example/x'/><u>a.example/?a&amp;b</u>",
                "x <u v='§'/><u>§</u>",
            ),
            (
                "&quot;https://a.example/?a&amp;b&quot;now",
                "&quot;§&quot;now",
            ),
            (
                "[Go](https://a.example/x_(y)), **a.example/x** _a.example/x_",
                "[Go](§), **§** _§_",
            ),
            ("|https://a.example/x|Oslo|", "|§|Oslo|"),
            (
                "~~https://a.example/~kim~~new a.example/x^1^",
                "~~§~~new §^1^",
            ),
            (
                "https://a.example/f/x~~/y~~ or a.example/?q=^x^b=2",
                "§ or §",
            ),
            ("请访问a.example/x了解详情。", "请访问§了解详情。"),
            (
                "詳細はhttps://a.example/をご覧ください",
                "詳細は§をご覧ください",
            ),
            (
                "https://a.example/x에서 （https://a.example/y）",
                "§에서 （§）",
            ),
            (
                "https://a.example/東京/x?y=1 or https://a.example/wiki/東京",
                "§ or §",
            ),
            ("Well...a.example/x—or not", "Well...§—or not"),
        ],
    );
    assert_eq!(
        preview("请访问[link: a.example]了解 ([link: a.example])."),
        "请访问 了解"
    );
}

#[test]
fn every_form_of_link_is_replaced() {
    assert_all(
        body,
        &[
            ("a.example?x", "§"),
            ("a.example/?x=1", "§"),
            ("a.example:8443/x", "§"),
            ("a.example#x", "§"),
            ("A.EXAMPLE/X", "§"),
            ("//a.example/x", "//§"),
            ("ftp://a.example/x", "§"),
            ("kim@a.example/x", "kim@§"),
            ("https:a.example/x", "§"),
            ("hxxps[:]//a[.]example/x or a[.]example/x", "§ or §"),
            ("shop.pl?x=1 shop.sh/x", "[link: shop.pl] [link: shop.sh]"),
            ("203.0.113.9:81/482913", "[link: 203.0.113.9]"),
            ("[2001:db8::1]/x", "[link: [2001:db8::1]]"),
            ("slack://magic-login/x", "[link: slack:]"),
            ("otpauth:totp/x?secret=y", "[link: otpauth:]"),
            ("someapp:open?token=x", "[link: someapp:]"),
            ("data:text/html;base64,AAAA", "[link: data:]"),
            (
                "javascript://zoom.us/%0Ago()",
                "[link: javascript://zoom.us]",
            ),
            ("sftp://a.example/x", "[link: sftp://a.example]"),
            (r"\\nas\team\notes.txt", "[link: file://nas]"),
            (
                "mailto:kim@a.example?body=x",
                "mailto:kim@a.example [link: mailto:]",
            ),
        ],
    );
}

#[test]
fn what_only_resembles_a_link_stays() {
    for text in [
        "and/or main.rs:12 README.md#usage build.sh/run.sh /srv/a.example/index.html",
        "10.0.0.0/8 10.0.0.1/255.0.0.0 1.2.3.4/1.2.3.5 12:30/13:00 30.12.2026/27",
        r"C:\\Users\\kim C:\temp\new std::io::Read user.id?1:0 ASP.NET/C#",
        "Seen a.example? a.example:8443 kim@a.example/bo@a.example mailto:kim@a.example",
        "scp kim@a.example:/srv/app .",
        "data: none, JavaScript: yes, tel://+4712345678, https:// alone",
    ] {
        assert_eq!(body(text), text);
    }
}

#[test]
fn links_in_names_and_identifiers_are_not_shown() {
    let shown = read(
        "From: \"https://a.example/x\" <dana@example.org>\n\
         To: www.shop.example <kim@example.org>, a.example/x@example.org\n\
         Message-ID: <a.example/x@b>\nReferences: <team/app/pull/1@b> <a.example/y@b>\n\
         Content-Type: a.example/x; name=\"https://a.example/x.PDF\"\n\nx",
    );
    assert_eq!(shown.from, "\"[link: a.example]\" <dana@example.org>");
    assert_eq!(
        shown.to,
        ["www.shop.example <kim@example.org>", "[link: a.example]"]
    );
    assert_eq!(shown.message_id, None);
    assert_eq!(shown.references, ["<team/app/pull/1@b>"]);
    let imitation = read("From: \"[link: a.example]\" <dana@example.org>\n\nx");
    assert_eq!(imitation.from, "\"(link: a.example)\" <dana@example.org>");
    let file = &shown.attachments[0];
    assert_eq!(file.name.as_deref(), Some("[link: a.example].pdf"));
    assert_eq!(file.media_type, "application/octet-stream");
}

#[test]
fn a_known_wrapper_is_taken_off() {
    let (to, meeting) = (
        "https%3A%2F%2Fzoom.us%2Fj%2F1%3Fp%3Da-b%23c",
        "https://zoom.us/j/1?p=a-b#c",
    );
    let nested = format!("https://google.com/url?q={to}").replace('%', "%25");
    for wrapper in [
        format!("urldefense.proofpoint.com/v1/url?u={to}&k=x"),
        "urldefense.proofpoint.com/v2/url?u=https-3A__zoom.us_j_1-3Fp-3Da-2Db-23c&d=x".into(),
        "urldefense.com/v3/__https://zoom.us/j/1?p=a-b*c__;Iw!!x!y$".into(),
        "urldefense.us/v3/__https:/zoom.us/j/1?p=a-**Ac__;YiM!!x$".into(),
        format!("usg01.safelinks.protection.office365.us/?url={to}&data=x"),
        format!("eur01.safelinks.protection.outlook.com/ap/t-1/?url={nested}"),
        format!("linkprotect.cudasvc.com/url?a={to}&c=E,1,x"),
        format!("secure-web.cisco.com/1x/{to}"),
        format!("x-ctp.trendmicro.com:443/wis/clicktime/v1/query?url={to}&umid=x"),
        "eu.protection.sophos.com?d=b.example&u=aHR0cHM6Ly96b29tLnVzL2ovMT9wPWEtYiNj".into(),
        format!("clicktime.symantec.com/x?u={to}"),
        format!("protect2.fireeye.com/v1/url?k=x&u={to}"),
        format!("protect.checkpoint.com/v2/r01/___{meeting}___.x"),
        format!("www.google.com/url?q=&url={to}"),
    ] {
        assert_eq!(body(&format!("https://{wrapper}")), meeting, "{wrapper}");
        let page = html(&format!("<a href='https://{wrapper}'>Join</a>"));
        assert_eq!(read(page).text, format!("Join {meeting}"));
    }
    let mimecast = "https://url.uk.m.mimecastprotect.com/s/x?domain=zoom.us";
    assert_eq!(body(mimecast), "[link: url.uk.m.mimecastprotect.com]");
    assert_eq!(
        screen(html(&format!("<a href={mimecast}>zoom.us/j</a>"))).reasons(),
        []
    );
}

#[test]
fn an_imitated_or_ambiguous_wrapper_stays_on() {
    assert_all(
        body,
        &[
            ("https://a.example/v2/url?u=https-3A__b.example", "§"),
            ("https://a.example/s/x?domain=b.example", "§"),
            (
                "https://urldefense.com@a.example/v1/url?u=https://b.example",
                "§",
            ),
            (
                "https://sites.google.com/url?q=https://b.example",
                "[link: sites.google.com]",
            ),
            (
                "https://google.com/url?q=https://b.example&url=https://a.example",
                "[link: google.com]",
            ),
            (
                "https://urldefense.com/v3/__https://a.example__;!!x$@b.example__;!!y",
                "[link: urldefense.com]",
            ),
        ],
    );
}

#[test]
fn a_quote_of_html_shows_no_more_of_a_link_than_the_mail() {
    let raw = html(r"<a href='https://a.example/x~~y^z?a}b\nc'>Go</a> slack://in/x a.example?x");
    let quote = original(&Message::parse(&raw), &policy()).unwrap();
    let shown = read(raw).text;
    assert_eq!(
        shown,
        "Go [link: a.example] [link: slack:] [link: a.example]"
    );
    assert_eq!(shown_text(&quote.html.unwrap(), true, &policy()), shown);
    assert_eq!(shown_text(&quote.text, false, &policy()), shown);
}

#[test]
fn every_link_is_judged_or_the_mail_is_held() {
    let links =
        |count, path: &str| String::from_iter((0..count).map(|n| format!("a.example/{n}{path} ")));
    let misleading = "<a href=https://b.example/>www.bank.example</a>";
    for honest in [links(5000, ""), links(20, &"x".repeat(60_000))] {
        assert_eq!(screen(html(&honest)).reasons(), []);
        assert_eq!(screen(html(&(honest + misleading))).reasons(), [RiskyUrl]);
    }
    assert_eq!(screen(plain(&"a.example/x ".repeat(130_001))).reasons(), []);
    assert_eq!(
        screen(plain(&links(130_001, ""))).reasons(),
        [MessageProcessingFailed]
    );
}

#[test]
fn a_link_ends_before_the_next_and_not_inside_its_query() {
    assert_all(
        body,
        &[
            (
                "https://zoom.us/j/1,https://b.example/secret",
                "https://zoom.us/j/1,[link: b.example]",
            ),
            (
                "https://a.example/x;https://b.example/y",
                "[link: a.example];[link: b.example]",
            ),
            (
                "https://a.example/?ids=1|2|3&key=secret now",
                "[link: a.example] now",
            ),
            ("https://a.example/?id=1|2|3", "[link: a.example]|2|3"),
        ],
    );
}

/// `…` stands for a link that nearly fills its line.
fn with_long_link(text: &str) -> String {
    body(&text.replace('…', &format!("https://a.example/{}", "folder/".repeat(7))))
}

#[test]
fn a_link_that_goes_on_in_the_next_line_is_replaced_whole() {
    let middle = "aGVs8gd2".repeat(9);
    assert_all(
        with_long_link,
        &[
            ("…7c41\n9f86d081884c7d65 opens it", "§ opens it"),
            ("…?t=7C41\n9F86D081884C7D", "§"),
            ("…?t=eyJhbGciOiJ9.\neyJzdWIiOiIx.Sf+lKx/wRJ=", "§"),
            ("…?tok\nen=secret.\nThanks", "§.\nThanks"),
            ("…?\n\tid=1", "§"),
            ("…?q=a\nb%20c", "§"),
            (
                "All of it is at https://a.example/dana/notes/\n17f4a4c4303ed3e004e2234a5904f0de",
                "All of it is at §",
            ),
            ("…?id=1\n7&key=secret", "§"),
            (
                &format!("> …x\n> {middle}\n> 9f86d081884c7d65\n> Thanks"),
                "> §\n> Thanks",
            ),
            (
                "See https://a.example/\nview?to=k@b.example&t=x now",
                "See § now",
            ),
            (
                "Go <https://a.example/re\n  set/my\n  secret> now",
                "Go § now",
            ),
        ],
    );
}

#[test]
fn the_line_below_a_link_stays_if_it_is_no_part_of_it() {
    for text in [
        "…?a=1\nThanks, Dana",
        "…?a=1\n7KQ2MX is your booking",
        "…?a=1\n1Z999AA10123456784",
        "…?a=1\niPhone15ProMax is new",
        "…?a=1\n2026-10-12T17:00:00Z started",
        "…?a=1\nk7m2x9q4w1@b.example",
        "…?a=1\nLEVEL=debug",
        "…?a=1\n550e8400-e29b-41d4-a716-446655440000,Kim,12",
        "…\na3f9c2e1b7d4 Fix the parser",
        "…\nIMG_2024a1b2c3d4e5.jpg",
        "…\nQ&A=Friday",
        "…app.zip\n9f86d081884c7d65",
        "…x.\n9f86d081884c7d65",
        "…x\n\n9f86d081884c7d65",
        "…x\n…?id=1",
        "https://zoom.us/j/1?a=\n(https://a.example/?id=1&key=secret)",
        "https://a.example/\n9f86d081884c7d65",
        "The code is at the usual place, which is now https://a.example\n9f86d081884c7d65",
        "<https://a.example/x\nThanks\nKim",
    ] {
        let (link, below) = text.split_once('\n').unwrap();
        let apart = [link, below].map(with_long_link);
        assert!(with_long_link(text).starts_with(&apart[0]), "{text}");
        assert!(
            with_long_link(text).ends_with(&format!("\n{}", apart[1])),
            "{text}"
        );
    }
}
