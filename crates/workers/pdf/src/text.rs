//! A document's text, page by page. A page that cannot be read leaves a note in its place.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pdf_extract::content::Operation;
use pdf_extract::{Dictionary, Document, Object, ObjectId, PlainTextOutput, decode_text_string};

/// The text. It is empty if no page has any, and `None` if no page can be read.
pub(crate) fn of(mut document: Document) -> Option<String> {
    let pages: Vec<_> = (document.get_pages().into_iter())
        .map(|(number, id)| {
            catch_unwind(AssertUnwindSafe(|| page(&mut document, number, id))).ok()?
        })
        .collect();
    if pages.iter().flatten().all(String::is_empty) {
        return pages.into_iter().flatten().next();
    }
    let is_only = pages.len() == 1;
    let labelled = (1..).zip(pages).map(|(number, text)| match text {
        Some(text) if is_only => text,
        Some(text) if text.is_empty() => format!("[page {number} has no text]"),
        Some(text) => format!("[page {number}]\n{text}"),
        None => format!("[page {number} cannot be read]"),
    });
    Some(labelled.collect::<Vec<_>>().join("\n\n"))
}

fn page(document: &mut Document, number: u32, id: ObjectId) -> Option<String> {
    expand_shorthands(document, id);
    let mut text = String::new();
    pdf_extract::output_doc_page(document, &mut PlainTextOutput::new(&mut text), number).ok()?;
    for annotation in document.get_page_annotations(id).unwrap_or_default() {
        text.extend(form_entry(document, annotation));
    }
    Some(text.trim().to_owned())
}

/// pdf-extract ignores the operators `'` and `"`, which mean "next line, and show this".
fn expand_shorthands(document: &mut Document, id: ObjectId) -> Option<()> {
    let is_shorthand = |operation: &Operation| matches!(&*operation.operator, "'" | "\"");
    let mut content = document.get_and_decode_page_content(id).ok()?;
    content
        .operations
        .iter()
        .find(|operation| is_shorthand(operation))?;
    let expanded = content.operations.into_iter().flat_map(|mut operation| {
        if !is_shorthand(&operation) {
            return vec![operation];
        }
        let text = operation.operands.pop().into_iter().collect();
        vec![Operation::new("T*", Vec::new()), Operation::new("Tj", text)]
    });
    content.operations = expanded.collect();
    document
        .change_page_content(id, content.encode().ok()?)
        .ok()
}

/// What was filled into a form field, which is no part of the page's own content.
fn form_entry(document: &Document, widget: &Dictionary) -> Option<String> {
    let parent = widget
        .get_deref(b"Parent", document)
        .and_then(Object::as_dict)
        .ok();
    let get = |key: &[u8]| {
        let value = [Some(widget), parent]
            .into_iter()
            .flatten()
            .find_map(|one| one.get_deref(key, document).ok())?;
        let name = value
            .as_name()
            .map(|name| String::from_utf8_lossy(name).into_owned());
        decode_text_string(value)
            .or(name)
            .ok()
            .filter(|text| !text.is_empty())
    };
    Some(format!("\n[field {}] {}", get(b"T")?, get(b"V")?))
}
