//! `orga-calendar`

fn main() {}
