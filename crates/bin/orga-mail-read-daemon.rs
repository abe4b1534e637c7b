//! `orga-mail-read-daemon`

fn main() {}
