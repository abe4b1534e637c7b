//! `orga-mail-read`

fn main() {}
