//! Tests of the crate's public interface. The cases are model-written.
#![cfg(test)]

mod creating;
mod editing;
mod expansion;
mod properties;
mod reading;
mod rules;
mod support;
