//! HTML as a fragment that is safe to quote.

use orga_html::{Fragment, Locations};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scraper::{ElementRef, Html, Selector};

fn sanitize(source: &str, max_bytes: usize) -> Option<Fragment> {
    orga_html::sanitize(source, max_bytes, Locations::default())
}

fn fragment(source: &str) -> String {
    sanitize(source, 1 << 20).expect("within the limits").html
}

fn assert_copies(cases: &[(&str, &str)]) {
    for (source, copy) in cases {
        let contained = format!(r#"<div style="overflow:auto">{copy}</div>"#);
        assert_eq!(fragment(source), contained, "{source}");
    }
}

#[test]
fn words_markup_links_and_pictures_stay() {
    for markup in [
        "<p>Was <s>48</s>,\u{a0}now 4<sup>2</sup> &amp; &lt;less&gt;<br></p>",
        r#"<a href="https://a.example/X?a=1&amp;b">a</a><a href="tel:+1">b</a>"#,
        r#"<img src="data:image/png;base64,AA==" alt="Logo" width="9"><img src="http://a.example/">"#,
        r##"<table cellpadding="4"><col width="9"><tr><td bgcolor="#eee" colspan="2">a</td></tr></table>"##,
        r#"<ol start="3"><li>a<ul><li>b</li></ul></li></ol><blockquote type="cite">c</blockquote>"#,
        r#"<p class="MsoNormal" style="text-indent:-18.0pt;font-family:&quot;Segoe UI&quot;, serif">a</p>"#,
    ] {
        assert_copies(&[(markup, markup)]);
    }
}

#[test]
fn style_sheets_are_inlined() {
    assert_copies(&[
        (
            "<style>p, .a{color:red} p{color:blue}</style><p class='a a'>a",
            r#"<p style="color:blue;color:red">a</p>"#,
        ),
        (
            "<style>P{Margin:0 !important} .a{color:red} p{color:blue;mso-x:1} i{color:red}\
             @media (max-width:400px){p{width:1px}}</style><p class=a id=b style=margin:1em>a",
            r#"<p style="color:blue;color:red;margin:1em;margin:0">a</p>"#,
        ),
        (
            "<style>:root{--Ink:#123} b{color:VAR(--Ink);background:url('https://a.example/X.png')}</style><b>a",
            r#"<b style="color:#123;background:url(https://a.example/X.png)">a</b>"#,
        ),
        (
            "<style>body{padding:0}</style><body bgcolor=000000 text=white>a<o:p></o:p>",
            r#"<div style="color:white;background-color:#000000;padding:0">a</div>"#,
        ),
    ]);
}

#[test]
fn an_embedded_background_stays_with_the_colours_beside_it() {
    let style = "background:#036 url(data:image/png;base64,AA==) no-repeat;color:#fff";
    let copy = format!(r#"<p style="{style}">a</p>"#);
    assert_copies(&[
        (&copy, &copy),
        (&copy.replace('(', "('").replace(')', "')"), &copy),
        (&format!("<style>p{{;{style};;}}</style><p>a"), &copy),
    ]);
}

#[test]
fn what_is_active_positioned_or_hidden_is_left_out() {
    assert_copies(&[
        (
            "<script>go()</script><!-- c --><base href=//x><link href=//x><meta name=a><title>T</title>a",
            "a",
        ),
        (
            "<iframe src=//x>b</iframe><object data=//x><embed src=//x></object><svg onload=go()></svg>a",
            "a",
        ),
        (
            "<form action=//x>a<input value=b><select><option>c</select><textarea>d</textarea></form>",
            "<div>a</div>",
        ),
        (
            "<a href=' java&#9;script:go()' onclick=go()>a</a>",
            "<a>a</a>",
        ),
        (
            "<img src='data:image/svg+xml,x' onerror=go()><img src=file:///x>",
            "<img><img>",
        ),
        (
            "<p style='position:fixed;top:0;z-index:9;margin-top:-9em;transform:scale(9)'>a",
            "<p>a</p>",
        ),
        (
            "<p style='width:expression(go());background:url(javascript:go);behavior:url(//x)'>a",
            "<p>a</p>",
        ),
        (
            "a<p hidden>b<img src=//x></p><font color=white>c</font>",
            r#"a<font color="white"></font>"#,
        ),
    ]);
}

#[test]
fn a_copy_has_what_the_agent_is_shown_and_none_of_its_signs() {
    assert_copies(&[
        (
            "<style>p:last-child{display:none}</style><p><s>a</s><p>b",
            "<p><s>a</s></p>",
        ),
        (
            "<details><summary>a</summary>b</details>",
            "<div><div>a</div></div>",
        ),
        (
            "<font face=Wingdings>J</font>",
            r#"<font face="Wingdings">☺</font>"#,
        ),
        ("<bdo dir=rtl>ab</bdo>", r#"<bdo dir="rtl">ab</bdo>"#),
    ]);
}

#[test]
fn content_ids_are_those_of_the_pictures_that_stay() {
    let source = "<img src=CID:a%40x src=cid:second><img hidden src=cid:hidden>\
        <table background=cid:B><td style='background:url(cid:c);color:url(cid:invalid) @'>";
    let ids = sanitize(source, 1000).unwrap().content_ids;
    assert_eq!(Vec::from_iter(ids), ["B", "a@x", "c"]);
}

#[test]
fn broken_tables_are_completed() {
    assert_copies(&[
        (
            "<td>a<td>b</td>c",
            "<table><tr><td>a</td><td>b</td></tr></table>c",
        ),
        (
            "<table><form><tr><td>a",
            "<table><tr><td>a</td></tr></table>",
        ),
        (
            "<table>a<b>c</b><tr><td>d",
            "<table><tr><td>a<b>c</b></td></tr><tr><td>d</td></tr></table>",
        ),
    ]);
}

#[test]
fn inlining_that_outgrows_the_limit_gives_nothing() {
    let source = format!(
        "<style>b{{font-family:{}}}</style>{}",
        "x".repeat(99),
        "<b></b>".repeat(99)
    );
    assert!(sanitize(&source, 20_000).is_some() && sanitize(&source, 10_000).is_none());
}

const NAMES: &[&str] = &[
    "a href=//x",
    "a href=javascript:go()",
    "b",
    "blockquote",
    "body",
    "button",
    "caption",
    "col",
    "dd",
    "div",
    "div",
    "dl",
    "dt",
    "font",
    "form",
    "frameset",
    "h1",
    "h2",
    "hr",
    "iframe",
    "img src=//x onerror=go()",
    "input",
    "li",
    "math",
    "nobr",
    "noscript",
    "object",
    "option",
    "p onclick=go()",
    "plaintext",
    "script",
    "section",
    "select",
    "span",
    "style",
    "svg",
    "table",
    "table",
    "tbody",
    "td",
    "template",
    "textarea",
    "thead",
    "tr",
    "ul",
];

fn markup() -> impl Strategy<Value = String> {
    let name = || prop::sample::select(NAMES);
    let piece = prop_oneof![
        6 => name().prop_map(|name| format!("<{name}>")),
        2 => name().prop_map(|name| format!("</{name}>")),
        1 => prop::sample::select(&["a", "<", "\"", "<!--", "-->", "&lt;script>"][..]).prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_browser_finds_any_fragment_inert_and_contained(source in markup(), doctype in "(<!doctype html>)?") {
        let page = format!("{doctype}<div><blockquote><div>{}<wbr></div></blockquote></div>", fragment(&source));
        let page = Html::parse_document(&page);
        let select = |selector| Vec::from_iter(page.select(&Selector::parse(selector).unwrap()));
        let children = select("body > div > blockquote > div > *");
        let names = Vec::from_iter(children.iter().map(|child: &ElementRef| child.value().name()));
        prop_assert_eq!(names, ["div", "wbr"]);
        let active = "script, style, form, input, button, select, textarea, iframe, object, svg, \
            math, [onclick], [onerror], [href^=javascript]";
        prop_assert!(select(active).is_empty());
    }
}
