use crate::{assert_reads, zip};

pub fn odf(kind: &str, styles: &str, body: &str) -> Vec<u8> {
    let content = format!(
        "<x><automatic-styles>{styles}</automatic-styles><body><{kind}>{body}</{kind}></body></x>"
    );
    let common = "<x><master-styles><master-page name='Standard'><footer><p>Foot</p></footer></master-page></master-styles></x>";
    let media_type = format!("application/vnd.oasis.opendocument.{kind}-template");
    zip([
        ("mimetype", &*media_type),
        ("content.xml", &content),
        ("styles.xml", common),
    ])
}

#[test]
fn a_text_has_its_lists_notes_links_and_tables() {
    let styles = "<style family='text' name='s'><text-properties text-line-through-style='solid'/></style>\
        <list-style name='l'><list-level-style-number level='1' num-format='1' num-suffix='.'/>\
        <list-level-style-number level='2' num-format='a' num-suffix=')' display-levels='2'/></list-style>";
    let body = "<p>Pay\n  <span style-name='s'>9</span><s/><a href='https://a.example/'>here</a>\
        <note><note-citation>1</note-citation><note-body><p>Net</p></note-body></note></p>\
        <list style-name='l'><list-item><p>x</p><list><list-item><p>y</p></list-item></list></list-item></list>\
        <list style-name='l' continue-numbering='true'><list-item><p>z</p></list-item></list>\
        <table><table-row><table-cell><p>a</p></table-cell><covered-table-cell><p>secret</p></covered-table-cell>\
        <table-cell><p>b</p></table-cell></table-row></table>";
    let lines = [
        "Pay ~~9~~ here <https://a.example/>^1^",
        "^1^ Net",
        "1. x",
        "  1.a) y",
        "2. z",
        "",
        "a | | b",
        "",
        "Foot",
    ];
    assert_reads(&odf("text", styles, body), &lines, 1);
}

#[test]
fn what_a_text_does_not_show_is_hidden() {
    let styles = "<style family='text' name='a'><text-properties display='none'/></style>\
        <style family='text' name='b' parent-style-name='a'/>\
        <style family='paragraph' name='a'><text-properties color='#ffffff'/></style>";
    let body = "<tracked-changes><changed-region><deletion><p>secret</p></deletion></changed-region></tracked-changes>\
        <p>Seen<span style-name='b'>secret</span><annotation><p>secret</p></annotation><frame><desc>secret</desc></frame></p>\
        <p style-name='a'>secret</p><section display='none'><p>secret</p></section>";
    assert_reads(&odf("text", styles, body), &["Seen", "", "Foot"], 6);
}

#[test]
fn a_sheet_has_its_values_in_their_columns() {
    let styles = "<currency-style name='p'><number decimal-places='2' min-integer-digits='1'/><text> </text>\
        <currency-symbol>€</currency-symbol></currency-style><currency-style name='n'><text>-</text>\
        <number decimal-places='2' min-integer-digits='1'/><text> </text><currency-symbol>€</currency-symbol>\
        <map condition='value()&gt;=0' apply-style-name='p'/></currency-style>\
        <style family='table-cell' name='eur' data-style-name='n'/>\
        <style family='table' name='off'><table-properties display='false'/></style>";
    let secret = "<table-cell><p>secret</p></table-cell>";
    let body = format!(
        "<table name='A'><table-column/><table-column visibility='collapse'/><table-column default-cell-style-name='eur'/>\
         <table-row number-rows-repeated='2'><table-cell value-type='date' date-value='2026-03-01'><p>1.3.26</p></table-cell>\
         {secret}<table-cell value-type='currency' value='1234.5'><p>1.234,50 €</p></table-cell></table-row>\
         <table-row visibility='collapse'>{secret}</table-row>\
         <table-row><table-cell number-columns-repeated='2'/><table-cell value-type='currency' value='-2'/>\
         <table-cell value-type='time' time-value='PT14H30M00S' number-columns-repeated='2'/></table-row>\
         <table-row number-rows-repeated='1048570'><table-cell number-columns-repeated='16384'/></table-row></table>\
         <table name='B' style-name='off'><table-row>{secret}</table-row></table>"
    );
    let row = "2026-03-01 | 1234.50 €";
    assert_reads(
        &odf("spreadsheet", styles, &body),
        &["[Sheet: A]", row, row, "| -2.00 € | 14:30:00 | 14:30:00"],
        4,
    );
}

#[test]
fn a_number_means_what_its_style_shows() {
    let float = |value| format!("value-type='float' value='{value}'");
    let time = || "value-type='time' time-value='PT00H01M23.45S'".to_owned();
    let digits = |attributes, texts: &[(i32, &str)]| {
        let texts = texts.iter().map(|(position, text)| {
            format!("<embedded-text position='{position}'>{text}</embedded-text>")
        });
        format!("<number {attributes}>{}</number>", String::from_iter(texts))
    };
    for (kind, pieces, value, expected) in [
        (
            "number",
            "<number decimal-places='0' display-factor='1000'/><text> T€</text>",
            float("1500000"),
            "1500 T€",
        ),
        (
            "number",
            "<number decimal-places='2' display-factor='1000000'/><text>M</text>",
            float("-1500000"),
            "-1.50M",
        ),
        (
            "number",
            "<number display-factor='1000'/><text>k</text>",
            float("1500"),
            "1.5k",
        ),
        (
            "number",
            &digits("min-integer-digits='9'", &[(4, "-"), (6, "-")]),
            float("12345678"),
            "012-34-5678",
        ),
        (
            "number",
            &digits("min-integer-digits='1'", &[(3, "/")]),
            float("12345"),
            "12/345",
        ),
        (
            "number",
            &digits("decimal-places='0' display-factor='1000'", &[(0, "k")]),
            float("12345"),
            "12k",
        ),
        (
            "number",
            &digits("decimal-places='4'", &[(-3, " ")]),
            float("1.2345"),
            "1.23 45",
        ),
        (
            "number",
            "<fraction/><text>\"</text>",
            float("1.5"),
            "1.5\"",
        ),
        (
            "percentage",
            "<number/><text>%</text>",
            float("0.19"),
            "19%",
        ),
        (
            "time",
            "<minutes/><text>:</text><seconds decimal-places='2'/>",
            time(),
            "00:01:23.45",
        ),
        (
            "time",
            "<minutes/><text>:</text><seconds/>",
            time(),
            "00:01:23",
        ),
        (
            "date",
            "<quarter/><text> </text><year/>",
            float("46082"),
            "2026-03-01",
        ),
    ] {
        let styles = format!(
            "<{kind}-style name='n'>{pieces}</{kind}-style><style family='table-cell' name='c' data-style-name='n'/>"
        );
        let body = format!(
            "<table name='A'><table-row><table-cell style-name='c' {value}/></table-row></table>"
        );
        assert_reads(
            &odf("spreadsheet", &styles, &body),
            &["[Sheet: A]", expected],
            0,
        );
    }
}

#[test]
fn a_merged_cell_is_seen_in_its_first_visible_row_and_column() {
    let merged = |rows: u8, columns: u8, text: &str| {
        format!(
            "<table-cell number-rows-spanned='{rows}' number-columns-spanned='{columns}'><p>{text}</p></table-cell>"
        )
    };
    let check = |children: &[&str], lines: &[&str], secrets| {
        let body = format!("<table name='A'>{}</table>", children.concat());
        let file = odf("spreadsheet", "", &body);
        assert_reads(&file, &[&["[Sheet: A]"], lines].concat(), secrets);
    };
    let seen = |cells: &[&str]| format!("<table-row>{}</table-row>", cells.concat());
    let hidden = |cells: &[&str]| {
        format!(
            "<table-row visibility='filter'>{}</table-row>",
            cells.concat()
        )
    };
    let (a, covered) = (&merged(1, 1, "a"), "<covered-table-cell/>");
    let two_hidden = "<table-row visibility='collapse' number-rows-repeated='2'/>";
    let first = hidden(&[&merged(4, 1, "South"), &merged(3, 1, "secret")]);
    let last = seen(&[covered, a]);
    check(&[&first, two_hidden, &last], &["South | a"], 1);
    check(&[&first, two_hidden], &["South"], 1);

    let column = "<table-column/><table-column visibility='collapse'/>";
    let wide = seen(&[a, &merged(1, 2, "x"), covered, a]);
    check(&[column, &wide], &["a | x | a"], 0);
    let last = seen(&[a, covered, covered, a]);
    let first = hidden(&[covered, &merged(2, 2, "x")]);
    check(&[column, &first, &last], &["a | x | a"], 0);
    let first = hidden(&[covered, &merged(2, 1, "secret")]);
    check(&[column, &first, &last], &["a | | a"], 1);
}

#[test]
fn a_presentation_leaves_out_hidden_slides() {
    let styles = "<style family='drawing-page' name='off'><drawing-page-properties visibility='hidden'/></style>";
    let body = "<page style-name='off'><frame><p>secret</p></frame></page><page><frame><p>Plan</p></frame></page>";
    assert_reads(
        &odf("presentation", styles, body),
        &["[Slide 2]", "Plan"],
        1,
    );
}
