//! The daemon that keeps drafts.
