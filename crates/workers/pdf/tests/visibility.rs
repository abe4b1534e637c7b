//! Which of a page's text counts as seen.

#[path = "../../../../tests/support/pdf.rs"]
pub mod pdf;

use pdf::{file_of, pdf_of, stream};

const TEXT: &str = "BT /F 12 Tf 100 500 Td (Total 900) Tj ET";
const BOX: &str = "90 490 200 30 re";
const PICTURE: &str = "q 612 0 0 792 0 0 cm /Picture Do Q";
const UNREAD: &str = "\n\n[most of this page is a picture, which was not read]";

/// The shown and the hidden text of a page. In `content`, `TEXT`, `BOX` and `PICTURE` stand for
/// those constants. The page has one widget with these entries.
fn read(content: &str, widget: &str) -> (String, String) {
    let content = (content.replace("TEXT", TEXT).replace("BOX", BOX)).replace("PICTURE", PICTURE);
    let form = |entries: &str, content: &str| {
        stream(
            &format!("/Subtype/Form/BBox[0 0 612 792]{entries}"),
            content,
        )
    };
    let picture = "/Subtype/Image/Width 1/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray";
    let file = file_of(&[
        "<</Type/Catalog/Pages 2 0 R/OCProperties<</OCGs[5 0 R 6 0 R]/D<</OFF[6 0 R]>>>>>>".into(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/CropBox[0 0 612 760]/Contents 4 0 R\
             /Annots[<</Subtype/Widget{widget}>>]/Resources<<\
             /Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>\
             /Properties<</On 5 0 R/Off 6 0 R>>\
             /ExtGState<</Clear<</ca 0>>/Half<</ca 0.5>>/Marker<</BM/Multiply>>>>\
             /ColorSpace<</Palette[/Indexed/DeviceRGB 1<000000ffffff>]\
             /Spot[/Separation/Ink/DeviceGray<</FunctionType 2/Domain[0 1]/C0[1]/C1[0]/N 1>>]>>\
             /XObject<</Picture 7 0 R/Masked 8 0 R/Form 9 0 R/Group 10 0 R/Layer 11 0 R\
             /Banner 13 0 R>>>>>>"
        ),
        stream("", &content),
        "<</Type/OCG/Name(On)>>".into(),
        "<</Type/OCG/Name(Off)>>".into(),
        stream(picture, "x"),
        stream(&format!("{picture}/SMask 7 0 R"), "x"),
        form("", TEXT),
        form("/Group<</S/Transparency>>", TEXT),
        form("/OC 6 0 R", TEXT),
        form("", &format!("1 g {TEXT}")),
        form("/Group<</S/Transparency>>", &format!("{BOX} f 1 g {TEXT}")),
    ]);
    let page = orga_pdf::read(file.into())
        .expect("it can be read")
        .remove(0);
    (page.shown, page.hidden)
}

fn assert_all(contents: &[&str], shown: &str, hidden: &str) {
    let outcomes = contents.iter().map(|content| (content, read(content, "")));
    let wrong =
        Vec::from_iter(outcomes.filter(|(_, text)| (&*text.0, &*text.1) != (shown, hidden)));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn text_in_the_colour_behind_it_is_hidden() {
    let contents = [
        "1 g TEXT",
        "0.98 1 0.97 rg TEXT",
        "0 0 0 0 k TEXT",
        "/DeviceRGB cs 1 1 1 sc TEXT",
        "/Palette cs 1 scn TEXT",
        "/Spot cs 0 scn TEXT",
        "1 g q 0 g Q TEXT",
        "1 g /Form Do",
        "1 G 1 Tr TEXT",
        "BOX f TEXT",
        "0 0 1 rg BOX f TEXT",
        "BOX f 1 g BOX f TEXT",
        "BOX S 1 g TEXT",
        "BOX 0 0 612 792 re f* 1 g TEXT",
        "q 0 0 9 9 re W n BOX f Q 1 g TEXT",
        "q /Clear gs BOX f Q 1 g TEXT",
        "/OC /Off BDC BOX f EMC 1 g TEXT",
        "PICTURE 1 g BOX f TEXT",
        "BOX f /Marker gs 1 g TEXT",
    ];
    assert_all(&contents, "", "Total 900");
}

#[test]
fn text_that_is_not_painted_or_is_painted_over_is_hidden() {
    let contents = [
        "3 Tr TEXT",
        "7 Tr TEXT",
        "/Clear gs TEXT",
        "/Clear gs /Group Do",
        "/OC /Off BDC TEXT EMC",
        "/Layer Do",
        "TEXT 1 g BOX f",
        "TEXT BOX f",
        "TEXT /Marker gs BOX f",
    ];
    assert_all(&contents, "", "Total 900");
}

#[test]
fn text_that_is_tiny_or_out_of_view_is_hidden() {
    let contents = [
        "BT /F 1 Tf 100 500 Td (Total 900) Tj ET",
        "0.1 0 0 0.1 0 0 cm TEXT",
        "2 Tz TEXT",
        "1 0 0 1 -400 0 cm TEXT",
        "1 0 0 1 0 270 cm TEXT",
        "0 0 9 9 re W n TEXT",
    ];
    assert_all(&contents, "", "Total 900");
}

#[test]
fn text_that_stands_out_is_shown() {
    let contents = [
        "TEXT",
        "0.8 g TEXT",
        "/Spot cs 1 scn TEXT",
        "q 1 g 3 Tr Q TEXT",
        "/Form Do",
        "/Half gs /Group Do",
        "/OC /On BDC TEXT EMC",
        "BOX f 1 g TEXT",
        "90 490 m 290 490 l 290 520 l 90 520 l f 1 g TEXT",
        "30 w 90 505 m 290 505 l S 1 g TEXT",
        "1 g 2 Tr TEXT",
        "7 Tr TEXT BOX f",
        "TEXT /Half gs 1 g BOX f",
        "TEXT [1 9] 0 d 30 w 90 505 m 290 505 l S",
        "/Marker gs /Banner Do",
        "TEXT /Marker gs 1 1 0 rg BOX f",
        "0 1 -1 0 612 0 cm TEXT",
        "BT /F 1 Tf 12 0 0 12 100 500 Tm [(T) 80 (otal) -280 (900)] TJ ET",
    ];
    assert_all(&contents, "Total 900", "");
    assert_all(&["TEXT 90 503 200 1 re f"], "~~Total 900~~", "");
}

#[test]
fn a_picture_that_fills_a_page_with_few_letters_is_said_to_be_unread() {
    let stamped = [
        "PICTURE TEXT",
        "PICTURE 1 g TEXT",
        "TEXT 612 0 0 792 0 0 cm /Masked Do",
        "q 612 0 0 300 0 0 cm /Picture Do 1 0 0 1 0 1 cm /Picture Do Q TEXT",
    ];
    assert_all(&stamped, &format!("Total 900{UNREAD}"), "");
    let illustrated = [
        "q 612 0 0 300 0 0 cm /Picture Do /Picture Do Q TEXT",
        "q 0 0 99 99 re W n PICTURE Q TEXT",
    ];
    assert_all(&illustrated, "Total 900", "");
    let lines = "(Dear Dana, here is the offer) ' ".repeat(20);
    let letter = read(
        &format!("PICTURE BT /F 12 Tf 14 TL 50 700 Td {lines} ET"),
        "",
    );
    assert_eq!(letter.0, ["Dear Dana, here is the offer"; 20].join("\n"));
}

#[test]
fn the_recognised_text_of_a_scan_is_its_text() {
    let scans = ["PICTURE 3 Tr TEXT", "3 Tr TEXT PICTURE", "TEXT PICTURE"];
    assert_all(&scans, "Total 900", "");
    let stamped = "PICTURE BT /F 9 Tf 20 700 Td (Copy) Tj ET 3 Tr TEXT";
    assert_all(&[stamped], "Copy\n\nTotal 900", "");
    let on_stationery = "PICTURE BT /F 9 Tf 20 700 Td (Your total is 100) Tj ET 3 Tr TEXT";
    let shown = format!("Your total is 100{UNREAD}");
    assert_all(&[on_stationery], &shown, "Total 900");
}

#[test]
fn a_field_is_shown_as_it_is_displayed() {
    let field = "[field sum] 4 €";
    for (entries, shown, hidden) in [
        ("/Rect[9 9 99 29]", field, ""),
        ("/Rect[9 9 99 29]/F 2", "", field),
        ("/Rect[9 9 99 29]/F 32", "", field),
        ("/Rect[9 9 9 9]", "", field),
        ("/Rect[-99 9 -9 29]", "", field),
        (
            "/Rect[0 0 612 792]/AP<</N 9 0 R>>",
            "[field sum] Total 900",
            "",
        ),
        ("/Rect[0 0 612 792]/AP<</N 9 0 R>>/FT/Ch", field, ""),
        ("/Rect[0 0 612 792]/AP<</N 12 0 R>>", "", "Total 900"),
    ] {
        let text = read("", &format!("/T<feff00730075006d>/V(4 \\240){entries}"));
        assert_eq!((&*text.0, &*text.1), (shown, hidden), "{entries}");
    }
}

#[test]
fn each_page_has_its_own_hidden_text() {
    let file = pdf_of(&["(One) Tj 1 g (Two) ' 0 g (Three) '", "1 g (Four) Tj"], "");
    let pages = orga_pdf::read(file.into()).expect("it can be read");
    assert_eq!(
        Vec::from_iter(pages.iter().map(|page| (&*page.shown, &*page.hidden))),
        [
            ("[page 1]\nOne\n\nThree", "Two"),
            ("[page 2 has no text]", "Four")
        ]
    );
}
