//! The text means what the page shows: its signs, tables, scripts, forms and notes.

#[path = "../../../../tests/support/pdf.rs"]
pub mod pdf;

use pdf::{file_of, stream};

/// The shown and the hidden text of a page with these annotations. `/F` is Helvetica and `/M` is
/// Courier. `/R` is Courier with Hebrew for `A` to `E`, Arabic for `F` to `H`, the ligature of lam
/// and alef for `I`, and a vowel mark for `J`. Object 6 is `parent`, and object 7 draws `France`.
fn page(content: &str, annotations: &str, parent: &str) -> (String, String) {
    let font = |name: &str| format!("<</Type/Font/Subtype/Type1/BaseFont/{name}>>");
    let fonts = [
        font("Helvetica"),
        font("Courier"),
        font("Courier/ToUnicode 5 0 R"),
    ];
    let [plain, fixed, mapped] = fonts;
    let map = "/CIDInit /ProcSet findresource begin 12 dict begin begincmap \
        1 begincodespacerange <00> <ff> endcodespacerange \
        4 beginbfrange <20> <40> <0020> <41> <45> <05d0> <46> <48> <0628> <61> <7a> <0061> endbfrange \
        2 beginbfchar <49> <fefb> <4a> <05b8> endbfchar endcmap end end";
    let file = file_of(&[
        "<</Type/Catalog/Pages 2 0 R>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 800 800]/Contents 4 0 R/Annots[{annotations}]\
             /Resources<</Font<</F{plain}/M{fixed}/R{mapped}>>>>>>"
        ),
        stream("", content),
        stream("", map),
        format!("<<{parent}>>"),
        stream("/Subtype/Form/BBox[0 0 90 20]", &at(2, 5, "France")),
    ]);
    let page = orga_pdf::read(file.into())
        .expect("it can be read")
        .remove(0);
    (page.shown, page.hidden)
}

fn shown(content: &str) -> String {
    let (shown, hidden) = page(content, "", "");
    assert_eq!(hidden, "");
    shown
}

/// Text in which each character is six points wide.
fn at(x: usize, y: usize, text: &str) -> String {
    format!("BT /M 10 Tf {x} {y} Td ({text}) Tj ET ")
}

fn line(operators: &str) -> String {
    format!("BT /F 10 Tf 100 700 Td {operators} ET ")
}

/// Draws lines as they are typed, each part between two spaces by itself.
fn typed(lines: &[&str]) -> String {
    let mut content = String::new();
    for (number, line) in lines.iter().enumerate() {
        let mut x = 50;
        for part in line.split("  ") {
            content += &at(x, 700 - 12 * number, part);
            x += 6 * (part.len() + 2);
        }
    }
    content
}

#[test]
fn smaller_letters_above_the_line_are_raised() {
    for (operators, text) in [
        (
            "(EUR 500) Tj UP (1) Tj ON ( a month) Tj",
            "EUR 500^1^ a month",
        ),
        ("($19) Tj UP (99) Tj ON (.) Tj", "$19^99^."),
        ("(10) Tj UP (-6) Tj", "10^-6^"),
        ("UP (1) Tj ON (12 months) Tj", "^1^12 months"),
        ("(Fee ) Tj UP (2) Tj", "Fee ^2^"),
        (
            "(101) Tj DOWN (2) Tj ON ( H) Tj DOWN (2) Tj ON (O) Tj",
            "101_2_ H2O",
        ),
        ("(21) Tj UP (st) Tj ON ( May) Tj UP (*) Tj", "21st May*"),
        ("(S) Tj /F 7 Tf (MALL) Tj", "SMALL"),
        ("(Un) Tj 3 Ts (even) Tj", "Uneven"),
        ("/F 30 Tf (50) Tj /F 10 Tf 7 Ts ( a month) Tj", "50 a month"),
        (
            "/F 26 Tf (O) Tj /F 10 Tf 12 Ts (nce upon a time there was a large initial) Tj",
            "Once upon a time there was a large initial",
        ),
    ] {
        let operators = (operators.replace("UP", "/F 7 Tf 4 Ts"))
            .replace("DOWN", "/F 7 Tf -2 Ts")
            .replace("ON", "/F 10 Tf 0 Ts");
        assert_eq!(shown(&line(&operators)), text);
    }
}

#[test]
fn a_line_that_is_seen_through_letters_strikes_them() {
    let rent = at(100, 700, "Rent 1200 950");
    let read = |content: &str| {
        shown(&(content.replace("RENT", &rent)).replace("LINE", "130 703 m 154 703 l"))
    };
    for content in [
        "RENT LINE S",
        "LINE S RENT",
        "RENT 1 0 0 rg 130 702.5 24 0.6 re f",
        "RENT 130 702.5 24 0.6 re B",
        "RENT 0 0 m 9 0 l LINE S",
        "0 1 -1 0 800 0 cm RENT LINE S",
    ] {
        assert_eq!(read(content), "Rent ~~1200~~ 950", "{content}");
    }
    for content in [
        "RENT 130 699 m 154 699 l S",
        "RENT 50 697 m 500 697 l 50 709 m 500 709 l 127 690 m 127 720 l S",
        "50 703 m 500 703 l S RENT",
        "1 1 0 rg 130 699 24 9 re f 0 g RENT",
        "RENT 1 G LINE S",
        "RENT 0 0 9 9 re W n LINE S",
        "LINE S 1 g 90 690 200 30 re f 0 g RENT",
    ] {
        assert_eq!(read(content), "Rent 1200 950", "{content}");
    }
    assert_eq!(read("RENT 100 703 m 142 703 l S"), "~~Rent 12~~00 950");
    let price = line("($19) Tj /F 7 Tf 4 Ts (99) Tj") + "100 703 m 125 703 l S";
    assert_eq!(shown(&price), "~~$19^99^~~");
    let stamp = line("/F 90 Tf (PAID) Tj") + "50 730 m 500 730 l ";
    assert_eq!(shown(&format!("{stamp} S")), "PAID");
    assert_eq!(shown(&format!("5 w {stamp} S")), "~~PAID~~");
}

#[test]
fn an_annotation_strikes_what_it_covers() {
    for (entries, text) in [
        (
            "/QuadPoints[130 709 154 709 130 698 154 698]",
            "Rent ~~1200~~ 950",
        ),
        (
            "/QuadPoints[130 698 154 698 154 709 130 709]",
            "Rent ~~1200~~ 950",
        ),
        ("/C[1 0 0]", "~~Rent 1200~~ 950"),
        ("/C[1 1 1]", "Rent 1200 950"),
        ("/CA 0", "Rent 1200 950"),
        ("/F 2", "Rent 1200 950"),
        ("/OC 6 0 R", "Rent 1200 950"),
    ] {
        let strike = format!("<</Subtype/StrikeOut/Rect[100 698 154 709]{entries}>>");
        let read = page(&at(100, 700, "Rent 1200 950"), &strike, "");
        assert_eq!(read.0, text, "{entries}");
    }
}

#[test]
fn no_sign_parts_a_link() {
    for link in ["https://a.example/secret", "a.example/?key=secret"] {
        let text = at(100, 700, link);
        assert_eq!(shown(&format!("{text} 190 703 m 214 703 l S")), link);
        let struck = shown(&format!("{text} 100 703 m 130 703 l S"));
        assert_eq!(struck, format!("~~{link}~~"));
    }
}

#[test]
fn cells_stay_in_their_columns() {
    let statement = typed(&[
        "Date   Text         Paid out  Paid in",
        "3 Mar  Miller         250.00",
        "       for March",
        "4 Mar  A|B                     250.00",
        "Carried forward                  5.00",
        "       Fee              1.00",
        "Please check this statement soon.",
    ]);
    let text = "Date | Text | Paid out | Paid in\n3 Mar | Miller | 250.00\n| for March\n\
                4 Mar | A\\|B | | 250.00\n| Carried forward | | 5.00\n| Fee | 1.00\n\
                Please check this statement soon.";
    assert_eq!(shown(&statement), text);
    assert_eq!(shown(&format!("0 1 -1 0 800 0 cm {statement}")), text);
    let narrow = typed(&["Item    Qty  Price", "Screws    2  150,00"]);
    assert_eq!(shown(&narrow), "Item | Qty | Price\nScrews | 2 | 150,00");
    let backwards = at(300, 700, "150,00") + &at(200, 700, "2") + &at(50, 700, "Screws M4");
    assert_eq!(shown(&backwards), "Screws M4 | 2 | 150,00");
}

#[test]
fn values_beside_their_heading_are_put_under_it_if_that_is_certain() {
    let headings = "Text     Out            In";
    let (debit, credit) = (
        "Rent            2.00",
        "Wage                           9.00",
    );
    assert_eq!(
        shown(&typed(&[headings, debit, credit])),
        "Text | Out | In\nRent | 2.00\nWage | | 9.00"
    );
    assert_eq!(
        shown(&typed(&[headings, debit])),
        "Text | Out | | In\nRent | | 2.00"
    );
}

#[test]
fn a_cell_after_one_of_several_lines_keeps_its_column() {
    let row = [
        (50, 688, "3 Mar"),
        (110, 688, "Miller"),
        (110, 676, "and Son"),
        (230, 688, "9.00"),
    ];
    let row = String::from_iter(row.map(|(x, y, text)| at(x, y, text)));
    assert_eq!(
        shown(&(typed(&["Date      Text        Out     In"]) + &row)),
        "Date | Text | Out | In\n3 Mar | Miller\n| and Son\n| | | 9.00"
    );
}

#[test]
fn each_table_has_its_own_columns() {
    let tables = typed(&[
        "                    Invoice   311",
        "                    Customer  42",
        "",
        "Item     Qty     Price",
        "Nails    2       9.00",
        "   Tax      Rate         Sum",
        "   VAT      20%          1.80",
    ]);
    assert_eq!(
        shown(&tables),
        "Invoice | 311\nCustomer | 42\nItem | Qty | Price\nNails | 2 | 9.00\n\
         Tax | Rate | Sum\nVAT | 20% | 1.80"
    );
}

#[test]
fn the_gaps_of_prose_are_spaces() {
    for lines in [
        &[
            "The tenant pays for all",
            "heating           costs",
            "any               other",
            "running           costs",
            "and    other    charges",
        ][..],
        &[
            "1.   Pay the rent",
            "2.   500 at once",
            "-    Keep the keys",
            "2.1  Notice",
        ],
        &["It is late.  We go home", "It is cold.  We stay in"],
        &["I    N    V    O    I    C    E"],
    ] {
        let spaced = |line: &&str| Vec::from_iter(line.split_whitespace()).join(" ");
        let text = Vec::from_iter(lines.iter().map(spaced)).join("\n");
        assert_eq!(shown(&typed(lines)), text);
    }
}

#[test]
fn an_article_is_read_column_by_column() {
    let column = |x| String::from_iter((0..30).map(|row| at(x, 680 - 12 * row, "some words")));
    let head = at(50, 700, "Journal") + &at(300, 700, "Page 3");
    let foot = at(50, 310, "Volume 2") + &at(300, 310, "May");
    assert_eq!(
        shown(&(head + &column(50) + &column(300) + &foot)).replace("\n\n", "\n"),
        format!(
            "Journal | Page 3\n{}Volume 2 | May",
            "some words\n".repeat(60)
        )
    );
}

#[test]
fn a_table_of_countless_columns_gives_no_long_text() {
    let row = |row: usize| at(10, 790 - 4 * row, "ab") + &at(40 + 7 * row, 790 - 4 * row, "7");
    let text = shown(&String::from_iter((0..100).map(row)).replace("10 Tf", "3 Tf"));
    assert_eq!(text, ["ab | 7"; 100].join("\n"));
}

#[test]
fn hebrew_and_arabic_are_in_the_order_in_which_they_are_read() {
    for (operators, text) in [
        ("(120.50 ED CBA) Tj", "אבג דה 120.50"),
        ("[(A) 1200 (B) 1200 (C) 1800 (D) 1200 (E)] TJ", "אבג דה"),
        ("(CBA) Tj -18 0 Td (ED) Tj", "אבג דה"),
        ("(ED web shop CBA) Tj", "אבג web shop דה"),
        ("(we say CBA to you) Tj", "we say אבג to you"),
        ("(\\(ED\\) CBA) Tj", "אבג (דה)"),
        ("(\\)ED\\( CBA) Tj", "אבג (דה)"),
        ("(HG 2026-03-01 IF) Tj", "بلا 2026-03-01 ةت"),
        ("[(C) -100 (J) 700 (BA)] TJ", "אב\u{5b8}ג"),
        ("(25    ED      CBA) Tj", "25 | דה | אבג"),
        ("(CBA  .1) Tj 0 -12 Td (EDA  .2) Tj", "1. אבג\n2. אדה"),
    ] {
        assert_eq!(shown(&line(&format!("/R 10 Tf {operators}"))), text);
    }
}

#[test]
fn a_choice_is_given_as_it_is_shown() {
    let options = "/FT/Ch/Opt[[(01)(Germany)][(02)(Spain)](Italy)]";
    for (entries, value) in [
        ("/V(02)/Ff 131072", "Spain"),
        ("/V(Peru)/Ff 393216", "Peru"),
        ("/V(02)/Ff 131072/AP<</N 7 0 R>>", "France"),
        ("/V[(01)(Italy)]/AP<</N 7 0 R>>", "Germany; Italy"),
    ] {
        let field = format!("<</Subtype/Widget/Rect[0 0 90 20]/T(land){options}{entries}>>");
        assert_eq!(page("", &field, "").0, format!("[field land] {value}"));
    }
}

#[test]
fn buttons_say_which_is_on() {
    let button = |own: u8, state: &str| {
        let looks = format!("/AP<</N<</{own} 7 0 R/Off 7 0 R>>>>");
        format!("<</Subtype/Widget/Rect[0 0 90 20]/Parent 6 0 R{looks}{state}>>")
    };
    let group = |states: [&str; 2]| button(0, states[0]) + &button(1, states[1]);
    for (buttons, field, value) in [
        (group(["/AS/Off", "/AS/1"]), "/Ff 32768/V/1", "( ) 0 (x) 1"),
        (group(["/AS/0", "/AS/Off"]), "/Ff 32768/V/1", "(x) 0 ( ) 1"),
        (
            group(["", ""]),
            "/Ff 32768/V/1/Opt[(Basic)(Plus)]",
            "( ) Basic (x) Plus",
        ),
        (group(["/AS/Off", "/AS/Off"]), "/Ff 32768", "( ) 0 ( ) 1"),
        (button(1, "/AS/Off"), "/V/1", "Off"),
        (button(1, "/AS/1"), "", "1"),
    ] {
        let read = page("", &buttons, &format!("/FT/Btn/T(plan){field}"));
        assert_eq!(read.0, format!("[field plan] {value}"));
    }
}

#[test]
fn a_note_is_shown_if_it_is_displayed() {
    let note = "[note] Do not sign";
    for (entries, shown, hidden) in [
        ("/Subtype/Text", note, ""),
        ("/Subtype/Highlight", note, ""),
        ("/Subtype/FreeText", note, ""),
        ("/Subtype/FreeText/AP<</N 7 0 R>>", "France", ""),
        ("/Subtype/Text/F 2", "", note),
        ("/Subtype/Text/CA 0", "", note),
        ("/Subtype/Text/OC 6 0 R", "", note),
        ("/Subtype/Popup", "", ""),
    ] {
        let annotation = format!("<</Rect[0 0 90 20]/Contents(Do not\\rsign){entries}>>");
        let read = page("", &annotation, "");
        assert_eq!((&*read.0, &*read.1), (shown, hidden), "{entries}");
    }
}
