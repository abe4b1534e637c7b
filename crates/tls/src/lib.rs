//! Whom Orga trusts over TLS.
