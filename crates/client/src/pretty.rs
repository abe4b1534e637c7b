//! A reply for people.

use std::fmt::Write;

use serde_json::{Map, Value};

/// Any reply as indented text. No character of it can drive a terminal.
pub fn render(reply: &Value) -> String {
    let mut text = String::new();
    if let Some(fields) = reply.as_object() {
        write_fields(&mut text, fields, 0);
    }
    if text.is_empty() {
        "ok\n".to_owned()
    } else {
        text
    }
}

fn write_fields(text: &mut String, fields: &Map<String, Value>, indent: usize) {
    let width = fields.keys().map(String::len).max().unwrap_or(0) + 2;
    for (name, value) in fields
        .iter()
        .filter(|(name, _)| indent > 0 || *name != "ok")
    {
        let _ = write!(text, "{:indent$}", "");
        match value {
            Value::Object(inner) => {
                let _ = writeln!(text, "{name}");
                write_fields(text, inner, indent + 2);
            }
            Value::Array(items) if items.iter().any(Value::is_object) => {
                let _ = writeln!(text, "{name}");
                for item in items.iter().filter_map(Value::as_object) {
                    write_fields(text, item, indent + 2);
                    text.push('\n');
                }
            }
            _ => {
                let continued = format!("\n{:1$}", "", indent + width);
                let _ = writeln!(
                    text,
                    "{name:width$}{}",
                    plain(value).replace('\n', &continued)
                );
            }
        }
    }
}

fn plain(value: &Value) -> String {
    let harmless = |c: char| {
        if c.is_control() && c != '\n' && c != '\t' {
            '\u{fffd}'
        } else {
            c
        }
    };
    match value {
        Value::String(text) => text.chars().map(harmless).collect(),
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_reply_is_indented_text_without_escapes() {
        let reply = json!({"ok": true, "items": [{"to": ["a", "b"], "text": "x\u{1b}[2J\ny"}]});
        assert_eq!(
            super::render(&reply),
            "items\n  to    a, b\n  text  x\u{fffd}[2J\n        y\n\n"
        );
    }
}
