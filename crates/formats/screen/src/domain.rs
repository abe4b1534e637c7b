//! Which host names belong together.

/// Whether `host` is `domain` or lies below it.
pub(crate) fn is_within(host: &str, domain: &str) -> bool {
    let Some((above, end)) = host.split_at_checked(host.len().saturating_sub(domain.len())) else {
        return false;
    };
    !end.is_empty()
        && end.eq_ignore_ascii_case(domain)
        && (above.is_empty() || above.ends_with('.'))
}

/// Whether `host` ends in a public suffix, or in one that is reserved for examples.
pub(crate) fn has_known_suffix(host: &str) -> bool {
    psl::suffix(host.as_bytes()).is_some_and(|suffix| suffix.is_known())
        || host.ends_with(".example")
        || host.ends_with(".test")
}

/// The registrable domain that `host` belongs to, or `host` itself if it has none.
pub(crate) fn site(host: &str) -> &str {
    let is_address = host.ends_with(|c: char| c.is_ascii_digit() || c == ']');
    psl::domain_str(host)
        .filter(|_| !is_address)
        .unwrap_or(host)
}
