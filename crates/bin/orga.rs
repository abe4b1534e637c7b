//! `orga`

fn main() {}
