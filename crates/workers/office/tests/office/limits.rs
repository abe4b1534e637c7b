use orga_office::Refusal;
use proptest::prelude::*;

use crate::excel::{cell, xlsx};
use crate::open_document::odf;
use crate::slides::pptx;
use crate::word::{docx, paragraph};
use crate::{MAX_BYTES, package, read, zip};

fn compound(stream: &str) -> Vec<u8> {
    let mut file = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".to_vec();
    file.resize(1152, 0);
    file.extend(stream.encode_utf16().flat_map(u16::to_le_bytes));
    file.resize(1536, 0);
    file
}

#[test]
fn other_files_are_not_office_files() {
    for file in [
        b"PK is a name".to_vec(),
        zip([("march.txt", "Total 120")]),
        zip([("lease.docx", docx("", &[]))]),
        zip([("mimetype", "application/epub+zip")]),
        package("<VisioDocument/>", &[]),
        compound("Contents"),
    ] {
        assert!(orga_office::read(&file, MAX_BYTES).is_none());
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let whole = docx(&paragraph("a"), &[]);
    let locked = zip([
        ("mimetype", "application/vnd.oasis.opendocument.text"),
        (
            "META-INF/manifest.xml",
            "<manifest><file-entry><encryption-data/></file-entry></manifest>",
        ),
    ]);
    for (file, refusal) in [
        (compound("EncryptedPackage"), Refusal::Encrypted),
        (locked, Refusal::Encrypted),
        (compound("WordDocument"), Refusal::Legacy),
        (whole[..whole.len() / 2].to_vec(), Refusal::Damaged),
        (docx("<p>", &[]), Refusal::Damaged),
        (docx(&"<sdt>".repeat(100_000), &[]), Refusal::TooLarge),
        (docx(&" ".repeat(50 << 20), &[]), Refusal::TooLarge),
    ] {
        assert_eq!(read(&file).unwrap_err(), refusal);
    }
}

#[test]
fn what_repeats_without_end_is_truncated() {
    let repeated = "<table><table-row number-rows-repeated='4000000000'>\
        <table-cell number-columns-repeated='4000000000'><p>abcdefgh</p></table-cell></table-row></table>";
    let far = format!("<row>{}</row>", cell("r='XFD1048576'", "x")).repeat(1000);
    let shared = "<row hidden='1'><c t='s'><v>0</v></c></row>".repeat(100_000);
    let long = format!("<si><t>{}</t></si>", "a".repeat(1 << 20));
    for file in [
        odf("spreadsheet", "", repeated),
        xlsx(&format!("<sheetData>{far}</sheetData>"), "", ""),
        xlsx(&format!("<sheetData>{shared}</sheetData>"), "", &long),
    ] {
        let text = read(&file).unwrap();
        assert!(text.is_truncated && text.shown.starts_with("[Sheet: "));
        assert!(text.shown.len().max(text.hidden.len()) <= MAX_BYTES);
    }
}

#[test]
fn empty_tags_are_a_bomb_and_repeated_values_are_not() {
    let sheet = |rows: &str| xlsx(&format!("<sheetData>{rows}</sheetData>"), "", "");
    let (row, empty) = ("<row><c><v>7</v></c></row>", "<row/>\n".repeat(1 << 20));
    for file in [docx(&"<p/>".repeat(2 << 20), &[]), sheet(&empty)] {
        assert_eq!(read(&file).unwrap_err(), Refusal::TooLarge);
    }
    let text = read(&sheet(&format!("{row}{empty}"))).unwrap();
    assert!(text.is_truncated && text.shown.ends_with("\n7"));

    let text = read(&sheet(&row.repeat(200_000))).unwrap();
    assert_eq!(text.shown.matches("\n7").count(), 200_000);
    assert!(!text.is_truncated);
}

#[test]
fn a_cut_is_at_the_end_of_a_line() {
    let file = docx(&(paragraph("Ink costs 120") + &paragraph("Pen 345")), &[]);
    for (max_bytes, shown) in [
        (21, "Ink costs 120\nPen 345"),
        (20, "Ink costs 120"),
        (3, "Ink"),
    ] {
        let text = orga_office::read(&file, max_bytes).unwrap().unwrap();
        assert_eq!((&*text.shown, text.is_truncated), (shown, max_bytes < 21));
    }
}

const MARKUP: [&str; 5] = [
    "<p><r><fldChar fldCharType='begin'/><instrText>HYPERLINK a</instrText><fldChar fldCharType='separate'/>\
     <rPr><strike/></rPr><t>ä b </t></r></p><tbl><tr><tc><p><r><t>ö</t><fldChar fldCharType='end'/></r></p></tc><tc/></tr></tbl>",
    "<cols><col min='2' max='3' hidden='1'/></cols><sheetData><row r='1'><c r='B1'><v>-46082.5</v></c>\
     <c r='D1'><v>12</v></c></row></sheetData><mergeCell ref='A1:C2'/>",
    "<table><table-column number-columns-repeated='2' visibility='collapse'/><table-row>\
     <table-cell value-type='date' date-value='2026-03-01'/><table-cell><list><list-item><p>ü</p></list-item></list></table-cell></table-row></table>",
    "<sp><txBody><p><pPr lvl='1'><buAutoNum startAt='2'/></pPr><r><rPr baseline='3'/><t>é</t></r></p></txBody></sp>",
    "<p><oMath><d><dPr><begChr val='⟦'/></dPr><e><sSub><e/><sub><r><t>ß</t></r></sub></sSub></e></d></oMath></p>",
];
const CODES: [&str; 2] = [
    r#"[>=1]#,##0.0#,\ "€"_);[$€-407]-.0%;;@"#,
    "[h]:mm;yyyy-mm-dd",
];

proptest! {
    #![proptest_config(orga_garble::seeded())]

    #[test]
    fn damaged_markup_stays_within_the_limit(
        markup in orga_garble::text(MARKUP),
        code in orga_garble::text(CODES),
        max_bytes in 0..60usize,
    ) {
        let styles = format!("<numFmts><numFmt numFmtId='0' formatCode='{code}'/></numFmts><cellXfs><xf/></cellXfs>");
        let slide = format!("<sld><cSld><spTree>{markup}</spTree></cSld></sld>");
        for file in [
            docx(&markup, &[]),
            xlsx(&markup, "", ""),
            xlsx(MARKUP[1], &styles, ""),
            odf("spreadsheet", "", &markup),
            pptx(&slide, &slide, &[]),
        ] {
            if let Ok(text) = orga_office::read(&file, max_bytes).unwrap() {
                prop_assert!(text.shown.len().max(text.hidden.len()) <= max_bytes);
            }
        }
    }
}
