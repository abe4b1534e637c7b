//! IMAP sessions and read commands.
