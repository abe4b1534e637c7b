//! What an element is, by its name.

/// How an element takes part in the flow of text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Inline,
    Void,
    Block,
    Paragraph,
    List,
    Table,
    Row,
    Cell,
}

pub(crate) fn role(name: &str) -> Role {
    match name {
        "area" | "base" | "br" | "col" | "embed" | "hr" | "img" | "input" | "link" | "meta"
        | "param" | "source" | "track" | "wbr" => Role::Void,
        "address" | "article" | "aside" | "body" | "caption" | "center" | "dd" | "details"
        | "div" | "dt" | "fieldset" | "figcaption" | "footer" | "form" | "header" | "html"
        | "legend" | "li" | "main" | "nav" | "option" | "section" | "summary" | "tbody"
        | "tfoot" | "thead" | "xmp" => Role::Block,
        "blockquote" | "dl" | "figure" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "p" | "pre" => {
            Role::Paragraph
        }
        "menu" | "ol" | "ul" => Role::List,
        "table" => Role::Table,
        "tr" => Role::Row,
        "td" | "th" => Role::Cell,
        _ => Role::Inline,
    }
}

pub(crate) fn is_row_group(name: &str) -> bool {
    matches!(name, "tbody" | "tfoot" | "thead")
}

/// Whether an element only styles text, and so outlives a block that it is left open in.
pub(crate) fn is_formatting(name: &str) -> bool {
    matches!(
        name,
        "b" | "big"
            | "code"
            | "em"
            | "font"
            | "i"
            | "s"
            | "small"
            | "strike"
            | "strong"
            | "tt"
            | "u"
    )
}
