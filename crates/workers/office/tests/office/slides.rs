use crate::{assert_reads, package, read};

const WHITE: &str = "<rPr><solidFill><srgbClr val='FFFFFF'/></solidFill></rPr>";

/// The slides are listed in the opposite order of their parts' names.
pub fn pptx(first: &str, second: &str, others: &[(&str, &str)]) -> Vec<u8> {
    let main = "<presentation><sldIdLst><sldId id='1' r:id='slide2'/><sldId id='2' r:id='slide1'/></sldIdLst>\
        <sldSz cx='100' cy='100'/></presentation>";
    package(
        main,
        &[&[("slide1", second), ("slide2", first)], others].concat(),
    )
}

fn slide(attributes: &str, shapes: &str) -> String {
    format!("<sld {attributes}><cSld><spTree>{shapes}</spTree></cSld></sld>")
}

fn shape(left: i32, fill: &str, paragraphs: &str) -> String {
    format!(
        "<sp><spPr><xfrm><off x='{left}' y='0'/><ext cx='10' cy='10'/></xfrm>{fill}</spPr><txBody>{paragraphs}</txBody></sp>"
    )
}

fn paragraph(properties: &str, text: &str) -> String {
    format!("<p><r>{properties}<t>{text}</t></r></p>")
}

#[test]
fn a_chart_is_said_to_be_left_out() {
    let chart =
        "<graphicFrame><graphic><graphicData><chart/></graphicData></graphic></graphicFrame>";
    let file = pptx(&slide("", chart), &slide("", ""), &[]);
    let lines = ["[Slide 1]", "", "[Chart, not read]", "", "[Slide 2]"];
    assert_reads(&file, &lines, 0);
}

#[test]
fn a_group_has_its_charts_and_smart_art() {
    let frame = |data| {
        format!("<graphicFrame><graphic><graphicData>{data}</graphicData></graphic></graphicFrame>")
    };
    let members = frame("<relIds r:dm='diagramData'/>") + &frame("<chart/>");
    let seen = format!("<grpSp><grpSp>{members}</grpSp></grpSp>");
    let hidden = format!("<grpSp><nvGrpSpPr><cNvPr hidden='1'/></nvGrpSpPr>{members}</grpSp>");
    let data = format!(
        "<dataModel><pt><t>{}</t></pt></dataModel>",
        paragraph(WHITE, "Step")
    );
    let file = pptx(
        &slide("", &seen),
        &slide("", &hidden),
        &[("diagramData", &data)],
    );
    let lines = [
        "[Slide 1]",
        "Step",
        "",
        "[Chart, not read]",
        "",
        "[Slide 2]",
    ];
    assert_reads(&file, &lines, 0);
}

#[test]
fn an_inserted_symbol_is_its_glyph() {
    for (fonts, text, expected) in [
        (
            "<sym typeface='Wingdings'/>",
            "SSO \u{f0fc} für \u{f0fb}",
            "SSO ✓ für ✗",
        ),
        (
            "<latin typeface='Arial'/><sym typeface='Wingdings 2'/>",
            "P \u{f050}",
            "P ✓",
        ),
        (
            "<latin typeface='Symbol'/><sym typeface='Symbol'/>",
            "a\u{f0b4}b",
            "α×β",
        ),
        ("<sym typeface='Icons'/>", "SSO \u{f0fc}", "SSO \u{fffd}"),
    ] {
        let text = paragraph(&format!("<rPr>{fonts}</rPr>"), text);
        let diagram = "<graphicFrame><relIds r:dm='diagramData'/></graphicFrame>";
        let data = format!("<dataModel><pt><t>{text}</t></pt></dataModel>");
        let file = pptx(
            &slide("", &shape(0, "", &text)),
            &slide("", diagram),
            &[("diagramData", &data)],
        );
        assert_reads(
            &file,
            &["[Slide 1]", expected, "", "[Slide 2]", expected],
            0,
        );
    }
}

#[test]
fn only_the_shapes_that_a_slide_shows_lie_behind_its_text() {
    let (off, hidden) = ("showMasterSp='0'", "<cNvPr hidden='1'/>");
    for (of_panel, of_layout, of_slide, is_seen) in [
        ("", "", "", false),
        ("", off, "", true),
        ("", "", off, true),
        (hidden, "", "", true),
        ("<nvPr><ph type='body'/></nvPr>", "", "", true),
    ] {
        let panel = shape(0, "<solidFill><srgbClr val='FFFFFF'/></solidFill>", "");
        let panel = panel.replace("<sp>", &format!("<sp><nvSpPr>{of_panel}</nvSpPr>"));
        let layout = format!(
            "<sldLayout {of_layout}><cSld><bg><bgPr><solidFill><srgbClr val='000050'/></solidFill></bgPr></bg></cSld></sldLayout>"
        );
        let first = slide(of_slide, &shape(0, "", &paragraph(WHITE, "Deadline")));
        let others = [
            ("slideMaster", &*slide("", &panel)),
            ("slideLayout", &layout),
        ];
        let text = read(&pptx(&first, &slide("", ""), &others)).unwrap();
        let found = [text.shown, text.hidden].map(|text| text.contains("Deadline"));
        assert_eq!(
            found,
            [is_seen, !is_seen],
            "{of_panel} {of_layout} {of_slide}"
        );
    }
}

#[test]
fn slides_are_in_their_order_with_lists_tables_and_links() {
    let item = "<p><pPr><buAutoNum type='alphaLcParenR'/></pPr><r><t>x</t></r></p>";
    let link = paragraph("<rPr><hlinkClick r:id='link'/></rPr>", "Pay");
    let cell = |attributes, text| {
        format!(
            "<tc {attributes}><txBody>{}</txBody></tc>",
            paragraph("", text)
        )
    };
    let row = [
        cell("gridSpan='2'", "a"),
        cell("hMerge='1'", "secret"),
        cell("", "b"),
    ]
    .concat();
    let table =
        format!("<graphicFrame><graphic><tbl><tr>{row}</tr></tbl></graphic></graphicFrame>");
    let file = pptx(
        &slide("", &shape(0, "", &[item, item, &link].concat())),
        &slide("", &table),
        &[],
    );
    let lines = [
        "[Slide 1]",
        "a) x",
        "b) x",
        "Pay <https://pay.example/a%20b>",
        "",
        "[Slide 2]",
        "",
        "a | | b",
    ];
    assert_reads(&file, &lines, 1);
}

#[test]
fn notes_are_shown_with_their_slide_and_unseen_shapes_are_not() {
    let secret = paragraph("", "secret");
    let shapes = [
        shape(0, "<solidFill><srgbClr val='000000'/></solidFill>", ""),
        shape(0, "", &paragraph(WHITE, "On black")),
        shape(50, "", &paragraph(WHITE, "secret")),
        shape(50, "", &paragraph("<rPr sz='100'/>", "secret")),
        shape(200, "", &secret),
        format!(
            "<sp><nvSpPr><cNvPr hidden='1' descr='secret'/></nvSpPr><txBody>{secret}</txBody></sp>"
        ),
    ];
    let notes = format!(
        "<sp><nvSpPr><nvPr><ph type='body'/></nvPr></nvSpPr><txBody>{}</txBody></sp>",
        paragraph("", "Smile")
    );
    let hidden = slide("show='0'", &shape(0, "", &secret));
    let file = pptx(
        &slide("", &shapes.concat()),
        &hidden,
        &[("notesSlide", &slide("", &notes))],
    );
    assert_reads(&file, &["[Slide 1]", "On black", "", "[Notes]", "Smile"], 6);
}
