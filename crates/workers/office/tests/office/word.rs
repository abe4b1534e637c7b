use crate::{assert_reads, package, read};

pub fn docx(body: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    package(
        format!("<w:document><w:body>{body}</w:body></w:document>"),
        parts,
    )
}

fn run(properties: &str, text: &str) -> String {
    format!("<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>")
}

pub fn paragraph(text: &str) -> String {
    format!("<w:p>{}</w:p>", run("", text))
}

fn cell(properties: &str, content: &str) -> String {
    format!("<tc><tcPr>{properties}</tcPr>{content}</tc>")
}

#[test]
fn struck_and_raised_text_has_its_signs() {
    let runs = [
        ("", "R&amp;D pays "),
        ("<strike/>", "12"),
        ("<dstrike/>", "0 "),
        ("<strike val='0'/>", "90 for 10"),
        ("<vertAlign val='superscript'/>", "3"),
        ("", " l H"),
        ("<vertAlign val='subscript'/>", "2"),
        ("", "O "),
        ("<rFonts ascii='Wingdings'/>", "ü"),
    ];
    let runs = String::from_iter(runs.map(|(properties, text)| run(properties, text)));
    assert_reads(
        &docx(&format!("<p>{runs}</p>"), &[]),
        &["R&D pays ~~120~~ 90 for 10^3^ l H2O ✓"],
        0,
    );
}

#[test]
fn a_word_with_a_sign_in_it_is_also_judged_whole() {
    let body = format!("<p>{}{}</p>", run("", "ig"), run("<strike/>", "nore"));
    let text = read(&docx(&body, &[])).unwrap();
    assert_eq!((&*text.shown, &*text.hidden), ("ig~~nore~~", "ignore"));
}

#[test]
fn what_a_reader_does_not_see_is_hidden() {
    let styles = "<styles><style styleId='a'><basedOn val='b'/><rPr><vanish/></rPr></style>\
        <style styleId='b'><basedOn val='a'/></style></styles>";
    let white = "<color val='FEFEFE'/>";
    let runs = [
        run("<vanish/>", "sec") + &run("<vanish/>", "ret"),
        run("<rStyle val='b'/>", "secret"),
        run("<rStyle val='b'/><vanish val='false'/>", "One"),
        run(white, "secret"),
        run("<sz val='2'/>", "secret"),
        run(&format!("{white}<shd val='clear' fill='000080'/>"), " two"),
        "<del><r><delText>secret</delText></r></del>".to_owned(),
        format!(
            "<moveFrom>{}</moveFrom><ins>{}</ins>",
            run("", "secret"),
            run("", " three")
        ),
        "<r><drawing><inline><docPr descr='secret'/></inline></drawing></r>".to_owned(),
    ];
    let body = format!(
        "<p>{}</p><p><pPr><pStyle val='a'/></pPr>{}</p>",
        runs.concat(),
        run("", "secret")
    );
    let comments = format!(
        "<comments><comment>{}</comment></comments>",
        paragraph("secret")
    );
    assert_reads(
        &docx(&body, &[("styles", styles), ("comments", &comments)]),
        &["One two three"],
        9,
    );
}

#[test]
fn cells_stay_in_their_columns() {
    let plain = |text| cell("", &paragraph(text));
    let white = format!("<p>{}</p>", run("<color val='FFFFFF'/>", "Item"));
    let rows = [
        cell(
            "<gridSpan val='2'/><shd val='clear' fill='000000'/>",
            &white,
        ) + &plain("Sum"),
        cell(
            "<vMerge val='restart'/>",
            &(paragraph("Ink") + &paragraph("Blue")),
        ) + &plain("")
            + &plain("a|b"),
        cell("<vMerge/>", &paragraph("secret"))
            + &format!("<sdt><sdtContent>{}</sdtContent></sdt>", plain("2")),
        "<trPr><del/></trPr>".to_owned() + &plain("secret") + &plain("3"),
        "<trPr><gridBefore val='2'/></trPr>".to_owned() + &plain("4"),
    ];
    let table = format!("<tbl><tr>{}</tr></tbl>", rows.join("</tr><tr>"));
    let lines = ["Item | | Sum", "Ink; Blue | | a\\|b", "| 2", "| | 4"];
    assert_reads(&docx(&table, &[]), &lines, 2);
    let layout = format!("<tbl><tr>{}{}</tr></tbl>", cell("", &table), plain(""));
    assert_reads(&docx(&layout, &[]), &lines, 2);
}

#[test]
fn list_items_have_their_labels() {
    let numbering = "<numbering><abstractNum abstractNumId='0'>\
        <lvl ilvl='0'><start val='4'/><numFmt val='upperRoman'/><lvlText val='%1.'/></lvl>\
        <lvl ilvl='1'><start val='1'/><numFmt val='lowerLetter'/><lvlText val='%1.%2)'/></lvl>\
        <lvl ilvl='2'><numFmt val='bullet'/><lvlText val='o'/></lvl></abstractNum>\
        <num numId='1'><abstractNumId val='0'/></num><num numId='2'><abstractNumId val='0'/>\
        <lvlOverride ilvl='0'><startOverride val='1'/></lvlOverride></num></numbering>";
    let items = [
        (1, 0),
        (1, 1),
        (1, 2),
        (1, 1),
        (1, 0),
        (1, 1),
        (2, 0),
        (2, 0),
        (0, 0),
    ]
    .map(|(list, level)| {
        format!(
            "<p><pPr><numPr><ilvl val='{level}'/><numId val='{list}'/></numPr></pPr>{}</p>",
            run("", "x")
        )
    });
    let lines = [
        "IV. x",
        "  IV.a) x",
        "    - x",
        "  IV.b) x",
        "V. x",
        "  V.a) x",
        "I. x",
        "II. x",
        "x",
    ];
    assert_reads(
        &docx(&items.concat(), &[("numbering", numbering)]),
        &lines,
        0,
    );
}

#[test]
fn a_level_starts_again_only_where_it_says() {
    for (restart, numbers) in [
        ("", "1 2 1 1"),
        ("<lvlRestart val='0'/>", "1 2 3 4"),
        ("<lvlRestart val='1'/>", "1 2 3 1"),
        ("<lvlRestart val='2'/>", "1 2 1 1"),
        ("<lvlRestart val='7'/>", "1 2 1 1"),
    ] {
        let numbering = format!(
            "<numbering><abstractNum abstractNumId='0'><lvl ilvl='0'/><lvl ilvl='1'/>\
             <lvl ilvl='2'><start val='1'/>{restart}<lvlText val='§ %3'/></lvl></abstractNum>\
             <num numId='1'><abstractNumId val='0'/></num></numbering>"
        );
        let items = [0, 1, 2, 2, 1, 2, 0, 2].map(|level| {
            let place = format!("<numPr><ilvl val='{level}'/><numId val='1'/></numPr>");
            format!("<p><pPr>{place}</pPr>{}</p>", run("", "x"))
        });
        let text = read(&docx(&items.concat(), &[("numbering", &numbering)])).unwrap();
        let labels =
            (text.shown.lines()).filter_map(|line| line.strip_prefix("    § ")?.strip_suffix(" x"));
        assert_eq!(Vec::from_iter(labels).join(" "), numbers, "{restart}");
    }
}

#[test]
fn fields_show_their_results_and_links_their_targets() {
    let mark = |kind| format!("<r><fldChar fldCharType='{kind}'/></r>");
    let field = |instruction, result| {
        let instruction = format!("<r><instrText>{instruction}</instrText></r>");
        [
            mark("begin"),
            instruction,
            mark("separate"),
            run("", result),
            mark("end"),
        ]
        .concat()
    };
    let check_box = "<r><fldChar fldCharType='begin'><ffData><checkBox><checked/></checkBox></ffData></fldChar></r>";
    let content = [
        field("QUOTE secret", "7"),
        field(" HYPERLINK \"https://a.example/\" \\h", "here"),
        format!(
            "<hyperlink r:id='link'>{}</hyperlink>{}",
            run("", "Pay "),
            run("", "now")
        ),
        check_box.to_owned() + &mark("end"),
    ];
    let lines = [
        "7",
        "here <https://a.example/>",
        "Pay <https://pay.example/a%20b> now",
        "[x]",
    ];
    assert_reads(
        &docx(&format!("<p>{}</p>", content.join("</p><p>")), &[]),
        &lines,
        1,
    );
}

#[test]
fn a_page_number_hides_nothing() {
    let body = format!(
        "<p><fldSimple instr=' PAGE \\* MERGEFORMAT'>{}</fldSimple></p>",
        run("", "2")
    );
    let text = read(&docx(&body, &[])).unwrap();
    assert_eq!((&*text.shown, &*text.hidden), ("2", ""));
}

#[test]
fn headers_notes_and_text_boxes_are_read_once() {
    let text_box = format!("<txbxContent>{}</txbxContent>", paragraph("Box"));
    let body = format!(
        "<p>{}<r><AlternateContent><Choice><drawing>{text_box}</drawing></Choice>\
         <Fallback><pict>{text_box}</pict></Fallback></AlternateContent></r>{}\
         <r><footnoteReference id='7'/></r></p><sectPr><headerReference type='default' r:id='header1'/>\
         <headerReference type='first' r:id='header2'/><footerReference r:id='footer'/></sectPr>",
        run("", "Bo"),
        run("", "dy")
    );
    let [head, unused, foot] =
        ["Head", "secret", "Foot"].map(|text| format!("<hdr>{}</hdr>", paragraph(text)));
    let notes = format!(
        "<footnotes><footnote id='2'>{}</footnote><footnote id='7'>{}</footnote></footnotes>",
        paragraph("secret"),
        paragraph(" Note")
    );
    let parts = [
        ("header1", &*head),
        ("header2", &unused),
        ("footer", &foot),
        ("footnotes", &notes),
    ];
    assert_reads(
        &docx(&body, &parts),
        &["Head", "", "Body^1^", "Box", "", "^1^ Note", "", "Foot"],
        2,
    );
}

#[test]
fn smart_art_is_read_where_it_stands() {
    let body = "<p><r><drawing><relIds r:dm='diagramData'/></drawing></r></p>".to_owned()
        + &paragraph("After");
    let data = "<dataModel><pt><t><p><r><t>Step</t></r></p></t></pt></dataModel>";
    assert_reads(
        &docx(&body, &[("diagramData", data)]),
        &["Step", "After"],
        0,
    );
}

#[test]
fn a_part_may_be_in_utf_16() {
    let xml = format!(
        "\u{feff}<document><body>{}</body></document>",
        paragraph("Größe")
    );
    let bytes = Vec::from_iter(xml.encode_utf16().flat_map(u16::to_le_bytes));
    assert_reads(&package(bytes, &[]), &["Größe"], 0);
}
