//! Black-box tests: the real binaries against real Dovecot and Radicale.

// This also tells clippy that the helpers are test code, where `unwrap` is welcome.
#![cfg(test)]

mod operator;
mod support;
