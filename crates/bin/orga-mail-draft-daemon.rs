//! `orga-mail-draft-daemon`

fn main() {}
