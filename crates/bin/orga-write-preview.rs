//! `orga-write-preview`

fn main() {}
