//! The daemon that shows what a write would mean.
