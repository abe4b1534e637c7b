//! The daemon that reads mail.
