//! Black-box tests: the real binaries against real Dovecot and Radicale.
