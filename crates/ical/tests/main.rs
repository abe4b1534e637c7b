//! Tests of the crate's public interface. The cases are model-written.
#![cfg(test)]

mod expansion;
mod reading;
mod rules;
mod support;
