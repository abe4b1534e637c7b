//! Turns a stranger's bytes into text to show, and a verdict.
