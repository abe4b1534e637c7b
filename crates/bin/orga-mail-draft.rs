//! `orga-mail-draft`

fn main() {}
