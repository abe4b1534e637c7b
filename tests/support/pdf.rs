//! Writes PDF files.

/// A PDF with these text operators on each page, and these annotations on all.
pub fn pdf_of(pages: &[&str], annotations: &str) -> String {
    let kids: String = (0..pages.len())
        .map(|at| format!("{} 0 R ", 4 + 2 * at))
        .collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", pages.len()),
        format!("<</Subtype/Widget/Rect[80 690 200 710]{annotations}>>"),
    ];
    for operators in pages {
        let content = format!("BT /F 12 Tf 14 TL 20 700 Td {operators} ET");
        objects.push(format!(
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {} 0 R/Annots[3 0 R]\
             /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
            objects.len() + 2
        ));
        objects.push(stream("", &content));
    }
    file_of(&objects)
}

/// A PDF of these objects, numbered from 1. The first is the catalog.
pub fn file_of(objects: &[String]) -> String {
    let size = objects.len() + 1;
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), String::new());
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let start = file.len();
    format!(
        "{file}xref\n0 {size}\n0000000000 65535 f \n{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF"
    )
}

/// A stream object, with these entries in its dictionary.
pub fn stream(entries: &str, content: &str) -> String {
    let length = content.len();
    format!("<<{entries}/Length {length}>>\nstream\n{content}\nendstream")
}
