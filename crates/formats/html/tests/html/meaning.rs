//! Markup that changes what text means.

use orga_html::render;

use crate::render::text;

fn assert_shown(cases: &[(&str, &str)]) {
    let wrong = cases
        .iter()
        .filter(|(source, shown)| text(source) != *shown);
    let wrong = Vec::from_iter(wrong.map(|(source, _)| (source, text(source))));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn struck_and_raised_text_is_marked() {
    assert_shown(&[
        ("is <s>not </s>off", "is ~~not~~ off"),
        ("<del>a <strike>b</strike></del> <s>c</s>", "~~a b c~~"),
        (
            "<b style='text-decoration:line-through'>a <i style='text-decoration:none'>b",
            "~~a b~~",
        ),
        (
            "<s style='text-decoration:none'>a</s><s> </s><sup></sup>b",
            "a b",
        ),
        (
            "<del><p>a</p><ul><li>b<br>c</ul></del>d",
            "~~a~~\n\n- ~~b~~\n~~c~~\n\nd",
        ),
        (
            "<table><tr style='text-decoration:line-through'><td>a<td>b<br>C",
            "~~a~~ | ~~b~~; ~~C~~",
        ),
        (
            "<s>$24<sup>50</sup></s> $19<span style='vertical-align:super'>99",
            "~~$24^50^~~ $19^99^",
        ),
        (
            "$5<span style='vertical-align:top;font-size:60%'>25</span>",
            "$5^25^",
        ),
        (
            "Acme<sup>®</sup> H<sub>2</sub>O 101<sub>16</sub> <sub>12 terms</sub>",
            "Acme® H2O 101_16_ 12 terms",
        ),
        (
            "<s>Friday.</s>Monday ~~a~~ 2^3",
            "~~Friday.~~Monday ~~a~~ 2^3",
        ),
    ]);
}

#[test]
fn lists_keep_their_labels() {
    assert_shown(&[
        (
            "<ol type=A start=26><li>a<li>b<li value=2>c<li type=i>d",
            "Z. a\nAA. b\nB. c\niii. d",
        ),
        (
            "<ol reversed><li>a<li>b<ol type=I start=49><li>c</ol><li>d",
            "3. a\n2. b\n  XLIX. c\n1. d",
        ),
        (
            "<style>ol{list-style:lower-greek inside}</style><ol type=a><li>a",
            "α. a",
        ),
        ("<ol style='list-style-type:none'><li>7) a<li>b", "7) a\nb"),
        ("<ol><li>a<li hidden>b<li><li>c", "1. a\n2.\n3. c"),
        (
            "<ul><li style=display:inline>a<li style=display:inline>b",
            "a b",
        ),
        (
            "<p class=MsoNormal>a<p class=MsoListParagraph style='mso-list:l0 level2 lfo1'><![if !supportLists]>\
             <span style=font-family:Symbol>·<span style='font:7pt Times'>&nbsp; </span></span><![endif]>b",
            "a\n  • b",
        ),
    ]);
}

fn item(style: &str, text: &str) -> String {
    format!("<li style='{style}'>{text}</li>")
}

#[test]
fn a_label_may_be_a_string() {
    let labelled = |label, text| item(&format!("list-style-type:\"{label}\""), text);
    let items = [("1) ", "one"), ("C) ", "<p>two"), ("", "three")];
    let items = items.map(|(label, text)| labelled(label, text));
    assert_shown(&[
        (&format!("<ol>{}", items.concat()), "1) one\nC) two\nthree"),
        (&labelled("Step 1", "Open"), "Step 1 Open"),
        (&labelled("\\a7  1;\\a \\1 \\202e b: ", "a"), "§ 1; b: a"),
        (
            &item("LIST-STYLE:url(\"a\") \"no none! \" inside", "a"),
            "no none! a",
        ),
        (&item("list-style:\"! \";list-style:DECIMAL", "a"), "1. a"),
        (&item("list-style:\"ü\";font-family:Wingdings", "J"), "✓ ☺"),
        (
            "<style>ul{list-style:'→ '!important}</style><ul style=list-style:none><li>a<ol><li>b</ol><li>c",
            "→ a\n  1. b\n→ c",
        ),
    ]);
    let source = labelled("1) ", "one");
    let quote = orga_html::sanitize(&source, 1000, Default::default()).unwrap();
    assert_eq!(text(&quote.html), "1) one");
}

#[test]
fn a_label_is_judged_like_other_text() {
    let seen = "<b style='color:black;font-size:9pt'>a</b>";
    for style in [
        "list-style:\"ghost \";color:white".to_owned(),
        "list-style:\"ghost \";font-size:0".to_owned(),
        format!("list-style:\"{}\"", "ghost ".repeat(11)),
    ] {
        let page = render(&item(&style, seen));
        assert_eq!(page.text, "- a");
        assert!(page.has_hidden_words && page.hidden.contains("ghost"));
    }
    let page = render(&item("list-style:\"1\\e0041 ) \"", "a"));
    assert_eq!((&*page.text, &*page.invisible), ("1) a", "1\u{e0041}) "));
    let page = render(&item("list-style:\"Ig\"", "nore it"));
    assert_eq!(
        (&*page.text, page.hidden.trim()),
        ("Ig nore it", "Ignore it")
    );
}

#[test]
fn a_layout_keeps_the_columns_that_hold_values() {
    for (rows, shown) in [
        (
            "<tr><th>Item<th>Debit<th>Credit<tr><td>a<td>5<td><tr><td>b<td><td>7",
            "Item | Debit | Credit\na | 5\nb | | 7",
        ),
        (
            "<tr><th><th>In<th>Out<tr><td><td><td>7",
            "| In | Out\n| | 7",
        ),
        (
            "<tr><td><td>Item<td><td>In<td>Out<tr><td><td>b<td><td><td>7<tr><td colspan=4><td>9",
            "Item | In | Out\nb | | 7\n| | 9",
        ),
        (
            "<tr><td>a<td>b<td>c<td rowspan=2>d<tr><td>e<td><td>f",
            "a | b | c | d\ne | | f",
        ),
        (
            "<tr><td>Item<td>In<td>Out<tr><td><table><tr><td>b</table><td><td>7",
            "Item | In | Out\nb | | 7",
        ),
        // These only arrange a page.
        (
            "<tr><td><td>a<td><td>b<tr><td><td>c<td><td>d<tr><td><td colspan=3>e<br>F",
            "a | b\nc | d\ne\nF",
        ),
        ("<tr><td>a<td>b<tr><td><td>c<td>", "a | b\nc"),
        (
            "<tr><td>Order<td>114<tr><td>Paid<td><table><tr><td>Tax<td>$5<tr><td>Total<td>$15</table>",
            "Order | 114\nPaid\nTax | $5\nTotal | $15",
        ),
        ("<tr><th><img><th>a<tr><th><th>b", "a\nb"),
    ] {
        assert_eq!(text(&format!("<table role=presentation>{rows}")), shown);
    }
}

#[test]
fn a_long_description_leaves_its_amount_in_its_column() {
    let (long, article) = ("word".repeat(40), "word".repeat(600));
    for table in ["<table>", "<table role=presentation>"] {
        let head = format!("{table}<tr><td>Item<td>Debit<td>Credit<tr>");
        for (row, shown) in [
            (
                format!("<td><p>{long}<p>More<td><td>7"),
                format!("{long}; More | | 7"),
            ),
            // These are the columns of a page.
            (
                format!("<td>{long}<br>a<td><td>Read on"),
                format!("{long}\na\nRead on"),
            ),
            (format!("<td>{long}<br>a<td>b"), format!("{long}\na\nb")),
            (
                format!("<td>{article}<br>a<td><td>b"),
                format!("{article}\na\nb"),
            ),
            (
                format!("<td>{long}<br>a<td><td>{long}"),
                format!("{long}\na\n{long}"),
            ),
        ] {
            assert_eq!(
                text(&format!("{head}{row}")),
                format!("Item | Debit | Credit\n{shown}")
            );
        }
    }
}

#[test]
fn tables_keep_their_columns() {
    for (rows, shown) in [
        (
            "<tr><td rowspan=2>a<td>b<td>c<tr><td>d<td>e",
            "a | b | c\n| d | e",
        ),
        (
            "<tr><td>a<td rowspan=0 colspan=2>b<td>c<tr><td>d<td>e",
            "a | b | | c\nd | | | e",
        ),
        (
            "<tr><td rowspan=9>a<td>b<tbody><tr><td>c<td>d",
            "a | b\nc | d",
        ),
        ("<tr><th>a<th>b<tr><td><td>c", "a | b\n| c"),
        (
            "<td>a<td hidden>b<td style=visibility:hidden>c<td>d",
            "a | | d",
        ),
        (
            "<tr><td>a|b<td>Ana<br>Ben<br>and 1<br>2",
            "a\\|b | Ana; Ben and 1; 2",
        ),
        (
            "<caption>T<tfoot><tr><td>e<td>f<tbody><tr><td>a<td>b",
            "T\na | b\ne | f",
        ),
        (
            "<tr><th>a<td><table><tr><td>1<td>2</table><td>b",
            "a | 1; 2 | b",
        ),
        ("<tr><th><img><th><table><tr><th>Acme</table>", "Acme"),
        ("<tr><td>&nbsp;<td>Hello<tr><td colspan=2>Bye", "Hello\nBye"),
    ] {
        assert_eq!(text(&format!("<table>{rows}</table>")), shown);
    }
    let css = "<style>div{display:table} b{display:table-cell}</style><div><b>a</b><b>b</b></div>";
    assert_eq!(text(css), "a | b");
}

#[test]
fn symbol_fonts_give_their_symbols() {
    assert_shown(&[
        (
            "<font face=Wingdings>J L ü&#xf0fb; à þ</font>",
            "☺ ☹ ✓✗ → ☑",
        ),
        (
            "<b style='font:9pt \"Wingdings 2\"'>P</b><b style=font-family:webdings,serif>r</b>",
            "✓✗",
        ),
        (
            "5 <font face=SYMBOL>m<font face=Arial>g</font> &#xf0b3;</font> 2",
            "5 μg ≥ 2",
        ),
        (
            "<b style='font-family:\"Segoe UI Symbol\"'>a</b><font face=Arial,Symbol>b",
            "ab",
        ),
    ]);
}

#[test]
fn other_markup_reads_as_it_looks() {
    assert_shown(&[
        (
            "<details>a<summary>b</summary><p>c</details><details open>d",
            "b\nd",
        ),
        (
            "<input type=checkbox checked>a<input type=radio>b<input value=c><input type=hidden value=d>",
            "[x] a ( ) b c",
        ),
        (
            "<select><option>a<option selected>b</select><select><option>c<option>d</select>",
            "b c",
        ),
        ("<textarea>a<b></textarea><q>b</q>", "a<b> \"b\""),
        ("<ruby>字<rp>(<rt>じ<rp>)</ruby>", "字(じ)"),
        ("<bdo dir=rtl>001</bdo> <span dir=rtl>12</span>", "100 12"),
        (
            "<style>b::before{content:'Not\\20'} b:after{content:\": \" attr(title)}</style><b title=X>paid</b>",
            "Not paid: X",
        ),
        (
            "<div style=display:flex><b>1</b><b>2</b></div><div style=display:inline>a</div>b",
            "1\n2\nab",
        ),
    ]);
}

#[test]
fn selectors_that_look_ahead_hide_text() {
    let body = "<div><p>a</p><p class='x:y'>b<i></i></p><hr><p lang=de>c</p><h1>d</h1></div>";
    for (selector, shown) in [
        ("div > :last-child", "abc"),
        ("p:last-child", "abcd"),
        ("p:last-of-type", "abd"),
        ("p:nth-last-child(2)", "abd"),
        ("p:nth-of-type(-n + 2)", "cd"),
        ("p:nth-last-of-type(odd)", "bd"),
        ("div > :only-of-type", "abc"),
        ("div:only-child", ""),
        ("p:not(:first-child, :lang(de))", "acd"),
        (":is(h1, p:nth-child(1))", "bc"),
        ("p:has(> i:empty)", "acd"),
        ("p:has(+ hr), :where(hr) ~ h1", "ac"),
        ("p:has(~ p)", "cd"),
        (".x\\:y", "acd"),
        // These cannot be decided.
        ("p:nth-child(1 of p)", "d"),
        ("h1:not(:read-write)", "abc"),
        // These hide nothing in any mail program.
        (
            "p:hover, p::-webkit-scrollbar, p::after, p:mistake, o\\:p",
            "abcd",
        ),
    ] {
        let source = format!("<style>{selector}{{display:none}}</style>{body}");
        assert_eq!(text(&source).replace('\n', ""), shown, "{selector}");
    }
    assert_shown(&[
        (
            "<style>p{display:none} p:read-only{display:block}</style><p>a</p>b",
            "b",
        ),
        (
            "<style>div{color:red; p{display:none}}</style><div><p>a</p>b</div>",
            "b",
        ),
        (
            "<style>tbody > tr:last-child{display:none}</style><table><tr><td>a<tr><td>b",
            "a",
        ),
    ]);
}

#[test]
fn work_and_output_past_their_limits_are_too_complex() {
    for source in [
        format!("<style>{}p{{display:none}}</style>", ":not(".repeat(20)),
        format!("<style>{}{{display:none}}</style>", "p ".repeat(200)),
        format!("<style>b:has(i){{color:red}}</style>{}", "<b>".repeat(2000)),
        format!(
            "<style>b:after{{content:'{}'}}</style>{}",
            "a".repeat(999),
            "<b></b>".repeat(999)
        ),
        format!("<table>{}", "<tr><td colspan=999>a<td>b".repeat(999)),
        format!(
            "<ul style='list-style:\"{}\"'>{}",
            "a".repeat(50),
            "<li>".repeat(999)
        ),
        format!("<select>{}", "<br>".repeat(500_001)),
    ] {
        assert!(render(&source).is_too_complex, "{}", &source[..40]);
    }
}

#[test]
fn numbers_that_a_style_parts_do_not_run_together() {
    assert_shown(&[
        ("<span style='margin-right:20px'>10</span>20", "10 20"),
        (
            "Size<span style='padding:0 8px'>4</span>Blue",
            "Size 4 Blue",
        ),
        (
            "Seats: 3<span style='float:right'>49.00</span>",
            "Seats: 3 49.00",
        ),
        ("1<span style='padding:8px 0'>0</span>", "10"),
        ("<span style='float:left'>O</span>nce", "Once"),
        ("(<code style='padding:4px'>ls</code>)", "(ls)"),
        (
            "$24<span style='position:relative;top:-.4em;font-size:60%'>50</span>",
            "$24^50^",
        ),
        (
            "$24<span style='display:inline-block;vertical-align:top;margin-left:4px;font-size:9px'>50",
            "$24^50^",
        ),
    ]);
}

/// Each piece between two `|` in an inline block.
fn boxes(style: &str, pieces: &str) -> String {
    let one = |piece| format!("<span style='display:inline-block;{style}'>{piece}</span>");
    pieces.split('|').map(one).collect()
}

#[test]
fn an_inline_block_with_a_width_stands_apart() {
    for style in [
        "width:80px",
        "min-width:20%",
        "width:calc(50% - 8px)",
        "width:80px;vertical-align:top;font-size:12px",
    ] {
        for pieces in [
            "Screws|2|15.00",
            "Screws|blue|-2|€15|.50",
            "A long name|12|1500",
            "3|1",
        ] {
            assert_eq!(
                text(&boxes(style, pieces)),
                pieces.replace('|', " "),
                "{style}"
            );
        }
    }
    let wide = |pieces| boxes("width:80px", pieces);
    assert_shown(&[
        (&format!("Sum{}net", wide("15")), "Sum 15 net"),
        (&format!("1{}2", wide("")), "1 2"),
        (&format!("{}: Kim", wide("Name")), "Name: Kim"),
        (&wide("<s>20</s>|15"), "~~20~~ 15"),
        (
            &format!("<table><tr><td>{}<td>{}", wide("a|b"), wide("|c")),
            "a b | c",
        ),
        (&boxes("", "1|2"), "12"),
        (&boxes("width:80px;width:auto", "1|2"), "12"),
        ("<span style=width:80px>1</span>2", "12"),
    ]);
}

#[test]
fn a_gap_takes_no_word_or_link_past_the_rules() {
    for (source, shown, judged) in [
        (
            boxes("width:80px", "Ig|<s>nore</s>") + " it",
            "Ig ~~nore~~ it",
            "Ignore it",
        ),
        (
            "IG<b style=margin:4px>NORE</b>".to_owned(),
            "IG NORE",
            "IGNORE",
        ),
        (boxes("width:80px", "482|913"), "482 913", "482913"),
        (boxes("width:80px", "1|Open it"), "1 Open it", ""),
        // The pieces fill their boxes, so a reader sees no gap.
        (boxes("width:20px", "Ig|no|re"), "Ignore", ""),
        (boxes("width:20px", "48|291"), "48291", ""),
    ] {
        let page = render(&source);
        assert_eq!((&*page.text, page.hidden.trim()), (shown, judged));
        assert!(!page.has_hidden_words);
    }
    let wide = |pieces| boxes("width:80px", pieces);
    assert_shown(&[
        (&wide("4|8|2|9|1|3"), "4 8 2 9 1 3"),
        (
            &wide("Site|https://a.example/|key"),
            "Site https://a.example/key",
        ),
    ]);
}
