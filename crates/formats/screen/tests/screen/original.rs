//! The content that a draft takes from a message that it quotes or forwards.

use orga_mime::{Entity, Message};
use orga_screen::{Original, listed_links, original, shown_text};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::{html, mail, multipart, plain, policy, read};

fn of(raw: impl AsRef<[u8]>) -> Original {
    original(&Message::parse(raw.as_ref()), &policy()).expect("a whole message")
}

fn contained(markup: &str) -> String {
    format!(r#"<div style="overflow:auto">{markup}</div>"#)
}

#[test]
fn plain_mail_keeps_its_links_and_loses_what_is_invisible() {
    let fields = "Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe=0A?= https://a.example/x?y\r\n\
        Content-Type: text/plain; format=flowed";
    let body = "See\u{202e} \r\nhttps://a.example/x?y=1\r\n\r\nBye\r\n";
    let expected = Original {
        text: "See https://a.example/x?y=1\n\nBye".into(),
        ..Original::default()
    };
    assert_eq!(of(mail(fields, body)), expected);
    let subject = orga_screen::original_subject(&Message::parse(&mail(fields, body)));
    assert_eq!(subject, "Grüße https://a.example/x?y");
}

#[test]
fn html_as_text_has_each_url_once() {
    for (source, text) in [
        (
            "<a href='https://a.example/x?y=1&amp;z'>Shop</a>.",
            "Shop <https://a.example/x?y=1&z>.",
        ),
        (
            "<a href=https://a.example>https://a.example</a>",
            "https://a.example",
        ),
        (
            "<a href=https://a.example/><img src=cid:1></a>",
            "<https://a.example/>",
        ),
        (
            "<a href='https://a.example/a b|c)d'>x</a>",
            "x <https://a.example/a%20b%7Cc%29d>",
        ),
        ("<a href=mailto:k@x.org>k@x.org</a>", "k@x.org"),
        (
            "<a href=mailto:k@x.org?body=ghost>Kim</a>",
            "Kim <mailto:k@x.org>",
        ),
        ("<a href=tel:+4930123>Call</a>", "Call <tel:+4930123>"),
        ("<a href=javascript:go()>Go</a><p hidden>ghost", "Go"),
    ] {
        assert_eq!(of(html(source)).text, text);
    }
}

#[test]
fn a_link_that_shows_nothing_is_neither_listed_nor_written_out() {
    for (content, is_seen) in [
        ("", false),
        ("&nbsp;&#8203;", false),
        ("<span style='color:#fff'>Pay</span>", false),
        ("<span style='font-size:0'>Pay</span>", false),
        ("<img src=cid:1 width=1>", false),
        ("<img src=cid:1 hidden>", false),
        ("<img src=cid:1>", true),
        ("<span style='font-size:0'><img src=cid:1></span>", true),
        ("<svg></svg>", true),
        ("Pay", true),
    ] {
        let raw = html(&format!(
            "Hi <a href='https://a.example/x'>{content}</a> <a href='https://b.example/y'>Shop</a>"
        ));
        let listed = listed_links(&Message::parse(&raw), &policy());
        let hosts = Vec::from_iter(listed.iter().map(|link| &*link.host));
        assert_eq!(hosts.contains(&"a.example"), is_seen, "{content}");
        assert_eq!(hosts.last(), Some(&"b.example"));
        assert_eq!(of(raw).text.contains("a.example"), is_seen, "{content}");
    }
}

#[test]
fn the_plain_alternative_is_the_text_if_it_says_something() {
    let both = |text: &str, markup: &str| {
        let parts = [
            format!("\r\n{text}"),
            format!("Content-Type: text/html\r\n\r\n{markup}"),
        ];
        let original = of(multipart("alternative", &[&parts[0], &parts[1]]));
        (original.text, original.html)
    };
    let rich = Some(contained("<s>48</s>"));
    assert_eq!(both("Plain", "<s>48</s>"), ("Plain".into(), rich.clone()));
    assert_eq!(both(" ", "<s>48</s>"), ("~~48~~".into(), rich));
    let picture = r#"<img src="cid:1">"#;
    assert_eq!(both("Plain", picture).1, Some(contained(picture)));
    assert_eq!(both("Longer than that", "<blockquote>ghost").1, None);
}

#[test]
fn a_quote_takes_no_words_from_an_alternative_that_is_not_shown() {
    let banner = r#"<a href="https://a.example/"><img src="cid:1"></a>"#;
    let beside_plain = |markup: &str| {
        let page = format!("Content-Type: text/html\r\n\r\n{markup}");
        multipart(
            "alternative",
            &["\r\nA plain text that is longer than the page", &page],
        )
    };
    assert_eq!(of(beside_plain(banner)).html, Some(contained(banner)));
    let with_words = beside_plain(&format!("{banner}<blockquote>ghost"));
    assert_eq!(revealed(&with_words), [""; 0]);

    let both_plain = multipart("alternative", &["\r\nghost", "\r\n> Only a quote"]);
    assert_eq!(of(&both_plain).text, read(&both_plain).text);
}

fn pictures(original: &Original) -> Vec<(&str, &str)> {
    let pairs = original.pictures.iter();
    pairs.map(|(part, id)| (&**part, &**id)).collect()
}

#[test]
fn body_parts_are_joined_in_order_with_the_pictures_between_them() {
    let original = of(multipart(
        "mixed",
        &[
            "\r\n1 < 2\r\nand 3",
            "Content-Type: image/png\r\nContent-ID: <between>\r\n\r\nx",
            "Content-Type: image/png\r\nContent-ID: <Logo@x>\r\n\r\nx",
            "Content-Type: image/png\r\nContent-Disposition: attachment\r\n\r\nx",
            "Content-Type: text/html\r\n\r\n<b>After<img src=cid:logo%40x>",
            "Content-Type: image/png\r\n\r\nx",
        ],
    ));
    let before = r#"<div style="white-space:pre-wrap">1 &lt; 2<br>and 3</div>"#;
    let between = r#"<div><img src="cid:between" style="max-width:100%"></div>"#;
    let after = contained(r#"<b>After<img src="cid:logo@x"></b>"#);
    assert_eq!(original.html, Some(format!("{before}{between}{after}")));
    assert_eq!(original.text, "1 < 2\nand 3\n\nAfter");
    assert_eq!(pictures(&original), [("2", "between"), ("3", "logo@x")]);
}

#[test]
fn a_picture_that_is_named_by_its_location_is_named_by_a_content_id() {
    let part =
        |location| format!("Content-Type: image/png\r\nContent-Location: {location}\r\n\r\nx");
    let original = of(multipart(
        "related",
        &[
            "Content-Type: text/html\r\nContent-Location: file:///C:/page.htm\r\n\r\n\
             <img src=a.png><img src=files/b.png><img src=d.png>\
             <p style=background:url(https://a.example/c.png)>",
            &part("a.png"),
            &part("file:///C:/files/b.png"),
            &part("https://a.example/\r\n c.png\r\nContent-ID: <c>"),
            &part("unused.png"),
        ],
    ));
    let (a, b) = ("part-2@orga.invalid", "part-3@orga.invalid");
    let markup = format!(
        r#"<img src="cid:{a}"><img src="cid:{b}"><img><p style="background:url(cid:c)"></p>"#
    );
    assert_eq!(original.html, Some(contained(&markup)));
    assert_eq!(pictures(&original), [("2", a), ("3", b), ("4", "c")]);
}

#[test]
fn plain_text_becomes_html_only_for_a_picture_inside_it() {
    let photo = "Content-Type: image/jpeg\r\nContent-Disposition: inline; filename=a.jpg\r\n\r\nx";
    let inside = of(multipart("mixed", &["\r\nBefore", photo, "\r\nAfter"]));
    assert_eq!(pictures(&inside), [("2", "part-2@orga.invalid")]);
    assert_eq!(of(multipart("mixed", &["\r\nBefore", photo])).html, None);
}

#[test]
fn a_body_that_is_cut_too_deep_or_too_large_has_no_original() {
    let structure = Entity {
        media_type: "text/plain".into(),
        encoded_size: 100,
        ..Entity::default()
    };
    assert_eq!(
        original(&Message::with_structure(&plain("Hi"), structure), &policy()),
        None
    );
    let nested = (0..33).map(|n| format!("Content-Type: multipart/mixed; boundary={n}\n\n--{n}\n"));
    for raw in [
        nested
            .chain(["\nHi".into()])
            .collect::<String>()
            .into_bytes(),
        html(&"<div>".repeat(3000)),
        html(&"\"".repeat(5 << 20)),
    ] {
        assert_eq!(original(&Message::parse(&raw), &policy()), None);
    }
}

#[test]
fn shown_text_is_what_the_agent_would_get_of_such_a_body() {
    let text = "a\u{200b}b https://a.example/x\nbegin 644 a.pdf\n%2&5L;&\\`\n`\nend\n";
    assert_eq!(
        shown_text(text, false, &policy()),
        "ab [link: a.example]\n[uuencoded file: a.pdf]"
    );
    let markup = "<a href=https://a.example/x>Shop</a><p hidden>ghost";
    assert_eq!(
        shown_text(markup, true, &policy()),
        "Shop [link: a.example]"
    );
}

/// The words and URLs that the agent would see in a quote of `raw`, but not in `raw` itself.
fn revealed(raw: &[u8]) -> Vec<String> {
    let quote = shown_text(&of(raw).html.unwrap_or_default(), true, &policy());
    let shown = read(raw).text;
    let words = quote
        .split_whitespace()
        .filter(|word| word.contains(char::is_alphanumeric));
    words
        .filter(|word| !shown.contains(word))
        .map(String::from)
        .collect()
}

#[test]
fn a_quote_of_a_labelled_case_reveals_nothing_more() {
    let cases = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    for folder in ["held", "ordinary"] {
        for file in cases.join(folder).read_dir().unwrap() {
            let path = file.unwrap().path();
            assert_eq!(
                revealed(&std::fs::read(&path).unwrap()),
                [""; 0],
                "{path:?}"
            );
        }
    }
}

/// Each `WORD` becomes a word of its own.
const MARKUP: &[&str] = &[
    " WORD ",
    " WORD ",
    " WORD ",
    " WORD ",
    " https://WORD.example/WORD ",
    " \u{1b}]WORD\u{a0}WORD\u{7} ",
    "<a href=https://WORD.example/WORD>",
    "<a href=https://zoom.us/WORD>",
    "<a href=javascript:WORD>",
    "<a href=mailto:WORD@x.org?body=WORD>",
    "</a>",
    "<img alt=WORD>",
    "<img alt=WORD width=1>",
    "<img hidden alt=WORD>",
    "<style>.a{display:none} .b{color:#fff} i b{font-size:0} li{background:#000}</style>",
    "<div class=a>",
    "<div class=b>",
    "<div style=font-size:12px>",
    "</div>",
    "<span style=visibility:hidden>",
    "<span style=visibility:visible>",
    "</span>",
    "<p style=position:absolute;left:-9999px>",
    "<p>",
    "</p>",
    "<i>",
    "</i>",
    "<b>",
    "</b>",
    "<font color=white>",
    "</font>",
    "<body bgcolor=black>",
    "<table>",
    "<tr>",
    "<td>",
    "</td>",
    "</table>",
    "<ol>",
    "<li>",
    "</ol>",
    "<blockquote>",
    "</blockquote>",
    "<form>",
    "<select>",
    "</select>",
    "<textarea>",
    "</textarea>",
    "<noscript>",
    "</noscript>",
    "<script>",
    "</script>",
    "<svg>",
    "<!--",
    "-->",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_quote_of_any_markup_reveals_nothing_more(pieces in prop::collection::vec(prop::sample::select(MARKUP), 0..40)) {
        let source = pieces.concat();
        let numbered = source.split("WORD").enumerate().map(|(n, piece)| format!("w{n}w{piece}"));
        prop_assert_eq!(revealed(&html(&numbered.collect::<Vec<_>>().concat().replacen("w0w", "", 1))), [""; 0]);
    }
}
