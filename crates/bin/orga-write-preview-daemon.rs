//! `orga-write-preview-daemon`

fn main() {}
