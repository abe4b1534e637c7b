//! A private Dovecot and Radicale, for the demo and the tests.
