use crate::{assert_reads, package, read};

pub fn xlsx(sheet: &str, styles: &str, strings: &str) -> Vec<u8> {
    workbook("", sheet, styles, strings)
}

fn workbook(properties: &str, sheet: &str, styles: &str, strings: &str) -> Vec<u8> {
    let main =
        format!("<workbook>{properties}<sheets><sheet name='A' r:id='sheet'/></sheets></workbook>");
    let [sheet, styles, strings] =
        [sheet, styles, strings].map(|xml| format!("<root>{xml}</root>"));
    package(
        main,
        &[
            ("sheet", &sheet),
            ("styles", &styles),
            ("sharedStrings", &strings),
        ],
    )
}

pub fn cell(attributes: &str, text: &str) -> String {
    format!("<c t='inlineStr' {attributes}><is><t>{text}</t></is></c>")
}

fn formatted(properties: &str, cell: &str, code: &str) -> String {
    let code = code.replace('<', "&lt;");
    let styles = format!(
        "<numFmts><numFmt numFmtId='164' formatCode='{code}'/></numFmts><cellXfs><xf numFmtId='164'/></cellXfs>"
    );
    let sheet = format!("<sheetData><row>{cell}</row></sheetData>");
    let text = read(&workbook(properties, &sheet, &styles, "")).unwrap();
    text.shown.lines().nth(1).unwrap_or_default().to_owned()
}

#[test]
fn a_number_means_what_its_format_shows() {
    let accounting = r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#;
    for (value, code, expected) in [
        ("0.30000000000000004", "General", "0.3"),
        ("9.9999999999994316E-2", "General", "0.1"),
        ("123456789012.34", "General", "123456789012.34"),
        ("-5", "General", "-5"),
        ("1234.5", r"#,##0.00\ [$€-407]", "1234.50 €"),
        ("2.675", "0.00", "2.68"),
        ("0.05", "0.00", "0.05"),
        ("0", "0.00", "0.00"),
        ("-0.001", "0.00", "0.00"),
        ("1.5", "0.0##", "1.5"),
        ("12.5", ".00", "12.50"),
        ("1234.5", accounting, "$1234.50"),
        ("-1234.5", accounting, "-$1234.50"),
        ("0", accounting, "$-"),
        ("-3", "0;[Red]0", "-3"),
        ("12", r#""CHF"* 0.00"#, "CHF 12.00"),
        ("12", "#,##0.00 USD", "12.00 USD"),
        ("0.19", "0%", "19%"),
        ("0.0725", "0.0%", "7.3%"),
        ("1067", "00000", "01067"),
        ("5551234", "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (
            "2125551234",
            "[<=9999999]###-####;(###) ###-####",
            "(212) 555-1234",
        ),
        ("2500000", r#"0.0,," m""#, "2.5 m"),
        ("1.25", "# ?/?", "1.25"),
        ("1.5", r#"# ?/? "in""#, "1.5 in"),
        ("-1.5", r"$#\-?? / ??", "-$1.5"),
        ("1.5", r#"# ??/16\""#, "1.5\""),
        ("3", r#"# ??/100 "m""#, "3 m"),
        ("1.5", r#"# "lb" ?/16 "oz""#, "1.5 lb"),
        ("3", "0/0", "3"),
        ("3", "# 00/00", "3"),
        ("0.5", "00/00", "0.5"),
        ("1234567", "0000/000000", "0001/234567"),
        ("1234567", r"0000\/000000", "0001/234567"),
        ("1032026", "00/00/0000", "01/03/2026"),
        ("25", r#"#,##0.00/"h""#, "25.00/h"),
        ("25", r#"0 / "h""#, "25 / h"),
        ("12345", "0.00E+00", "12345"),
        ("-12345", r#"0.00E+00 "Pa""#, "-12345 Pa"),
        ("0.125", "0.00E+00%", "12.5%"),
        ("7", "@", "7"),
        ("7", ";;;", ""),
        ("46082", r"dd\.mm\.yyyy;@", "2026-03-01"),
        (
            "46082.604166666664",
            "[$-409]m/d/yy h:mm AM/PM",
            "2026-03-01 14:30",
        ),
        ("46082", "mmm-yy", "2026-03"),
        ("0.75", "h:mm:ss", "18:00:00"),
        ("1.5208333333", "[h]:mm", "36:30"),
        ("9.6585648148148149E-4", "mm:ss.00", "00:01:23.45"),
        ("9.6585648148148149E-4", "mm:ss.0", "00:01:23.5"),
        ("9.6585648148148149E-4", "mm:ss", "00:01:23"),
        ("9.6585648148148149E-4", "[ss].000", "00:01:23.450"),
        ("-9.6122685185185185E-4", "[mm]:ss.00", "-00:01:23.05"),
        (
            "46082.99999999",
            "dd.mm.yyyy hh:mm:ss.000",
            "2026-03-01 23:59:59.999",
        ),
        (
            "46082.99999999",
            "dd.mm.yyyy hh:mm:ss.00",
            "2026-03-02 00:00:00.00",
        ),
        ("59", "yyyy-mm-dd", "1900-02-28"),
        ("61", "yyyy-mm-dd", "1900-03-01"),
        ("1e300", "yyyy-mm-dd", "1e300"),
    ] {
        assert_eq!(
            formatted("", &format!("<c><v>{value}</v></c>"), code),
            expected,
            "{code}"
        );
    }
}

#[test]
fn the_built_in_format_for_a_stopwatch_has_tenths() {
    let sheet = "<sheetData><row><c><v>9.6527777777777778E-4</v></c></row></sheetData>";
    let file = xlsx(sheet, "<cellXfs><xf numFmtId='47'/></cellXfs>", "");
    assert_reads(&file, &["[Sheet: A]", "00:01:23.4"], 0);
}

#[test]
fn dates_are_read_in_each_system() {
    let from_1904 = "<workbookPr date1904='1'/>";
    assert_eq!(
        formatted(from_1904, "<c><v>44620</v></c>", "d/m/yy"),
        "2026-03-01"
    );
    assert_eq!(
        formatted(
            from_1904,
            "<c t='d'><v>2026-03-01T00:00:00Z</v></c>",
            "d/m/yy"
        ),
        "2026-03-01"
    );
}

#[test]
fn cells_keep_their_rows_and_columns() {
    let strings = "<si><t>Item_x000D_\nName</t><rPh><t>x</t></rPh></si>\
        <si><r><rPr><strike/></rPr><t>9</t></r><r><t> 8</t></r></si>";
    let sheet = "<sheetData><row r='2'><c r='A2' t='s'><v>0</v></c><c r='D2' t='s'><v>1</v></c></row>\
        <row><c r='B3'><f>1+1</f><v>2</v></c><c t='b'><v>1</v></c><c t='e'><v>#N/A</v></c></row>\
        <row r='900'><c t='str'><v>007</v></c><c><f>SUM(B1:B3)</f><v/></c></row></sheetData>\
        <hyperlinks><hyperlink ref='A900' r:id='link'/></hyperlinks>";
    let last = "007 <https://pay.example/a%20b> | =SUM(B1:B3)";
    let lines = [
        "[Sheet: A]",
        "Item; Name | | | ~~9~~ 8",
        "| 2 | TRUE | #N/A",
        "",
        last,
    ];
    assert_reads(&xlsx(sheet, "", strings), &lines, 0);
}

#[test]
fn a_zero_that_stands_in_for_a_result_is_not_shown() {
    let sheet = "<sheetData><row><c><f>1+2</f><v>0</v></c><c><f>2+2</f><v>4</v></c>\
        <c><v>0</v></c></row></sheetData>";
    for (properties, row) in [
        ("<calcPr fullCalcOnLoad='1'/>", "=1+2 | 4 | 0"),
        ("<calcPr/>", "0 | 4 | 0"),
    ] {
        let file = workbook(properties, sheet, "", "");
        assert_reads(&file, &["[Sheet: A]", row], 0);
    }
}

#[test]
fn what_a_sheet_does_not_show_is_hidden() {
    let styles = "<numFmts><numFmt numFmtId='164' formatCode=';;;'/></numFmts>\
        <fonts><font/><font><color rgb='FFFFFFFF'/></font><font><sz val='1'/></font></fonts>\
        <fills><fill><patternFill patternType='solid'/></fill><fill/><fill><patternFill patternType='solid'><fgColor rgb='FF000080'/></patternFill></fill></fills>\
        <cellXfs><xf/><xf numFmtId='164'/><xf fontId='1'/><xf fontId='2'/><xf fontId='1' fillId='2'/></cellXfs>";
    let [a, secret] = ["a", "secret"].map(|text| cell("", text));
    let styled = String::from_iter([1, 2, 3].map(|style| cell(&format!("s='{style}'"), "secret")));
    let sheet = format!(
        "<cols><col min='2' max='2' hidden='1'/></cols><sheetData><row>{a}{secret}{a}{secret}{a}</row>\
         <row>{a}<c/>{secret}<c/>{}</row><row hidden='true'>{secret}</row><row>{a}<c/>{styled}</row></sheetData>\
         <mergeCells><mergeCell ref='C1:D2'/></mergeCells>",
        cell("s='4'", "b")
    );
    assert_reads(
        &xlsx(&sheet, styles, ""),
        &["[Sheet: A]", "a | a | | a", "a | | | b", "a"],
        7,
    );
}

#[test]
fn a_merged_cell_is_seen_in_its_first_visible_row_and_column() {
    let row = |attributes: &str, texts: &str| {
        let cells = texts.split(',').map(|text| cell("", text));
        format!("<row {attributes}>{}</row>", String::from_iter(cells))
    };
    let check = |before: &str, rows: &[String], ranges: &str, lines: &[&str], secrets| {
        let merges = ranges
            .split(' ')
            .map(|own| format!("<mergeCell ref='{own}'/>"));
        let (rows, merges) = (rows.concat(), String::from_iter(merges));
        let file = xlsx(
            &format!("{before}<sheetData>{rows}</sheetData>{merges}"),
            "",
            "",
        );
        assert_reads(&file, &[&["[Sheet: A]"], lines].concat(), secrets);
    };
    let (seen, hidden) = (|texts| row("", texts), |texts| row("hidden='1'", texts));
    let rows = [hidden("South,secret"), seen("secret,4"), seen(",5")];
    check("", &rows, "A1:A3", &["South | 4", "| 5"], 2);
    let rows = [hidden(",secret"), hidden(""), hidden(",x"), seen("a,,b")];
    check("", &rows, "B1:B2 B3:B4", &["a | x | b"], 1);
    let rows = [hidden("secret"), hidden(""), seen("a")];
    check("", &rows, "A1:A2", &["a"], 1);
    check("", &rows[..2], "A1:A2", &[], 1);

    let column = "<cols><col min='2' max='2' hidden='1'/></cols>";
    check(column, &[seen("a,x,secret,b")], "B1:C1", &["a | x | b"], 1);
    let rows = [hidden(",x"), seen("a,,,b")];
    check(column, &rows, "B1:C2", &["a | x | b"], 0);
    check(column, &[hidden(",secret"), seen("a")], "B1:B2", &["a"], 1);

    let rows = [hidden("x"), row("r='3'", "a")];
    check("", &rows, "A1:A2", &["x", "a"], 0);
    check("", &rows[..1], "A1:A2", &["x"], 0);
    let only_listed = "<sheetFormatPr zeroHeight='1'/>";
    check(only_listed, &[hidden("secret")], "A1:A2", &[], 1);
}

#[test]
fn a_sheet_has_its_smart_art_and_names_its_charts() {
    let main = "<workbook><sheets><sheet name='A' r:id='sheet'/></sheets></workbook>";
    let drawing = "<wsDr><graphicFrame><relIds r:dm='diagramData'/></graphicFrame>\
        <graphicFrame><chart/></graphicFrame></wsDr>";
    let data = "<dataModel><pt><t><p><r><t>Step</t></r></p></t></pt></dataModel>";
    let parts = [
        ("sheet", "<x/>"),
        ("drawing", drawing),
        ("diagramData", data),
    ];
    let lines = ["[Sheet: A]", "", "Step", "", "[Chart, not read]"];
    assert_reads(&package(main, &parts), &lines, 0);
}

#[test]
fn hidden_sheets_and_comments_are_hidden() {
    let main = "<workbook><sheets><sheet name='secret' state='veryHidden' r:id='sheet1'/>\
        <sheet name='B' r:id='sheet2'/><sheet name='C' state='hidden' r:id='sheet1'/></sheets></workbook>";
    let [one, two] = ["secret", "b"].map(|text| {
        format!(
            "<x><sheetData><row>{}</row></sheetData></x>",
            cell("", text)
        )
    });
    let comments = "<comments><comment><text><t>remark</t></text></comment></comments>";
    let file = package(
        main,
        &[("sheet1", &one), ("sheet2", &two), ("comments", comments)],
    );
    assert_reads(&file, &["[Sheet: B]", "b"], 3);
    assert!(read(&file).unwrap().hidden.contains("remark"));
}
