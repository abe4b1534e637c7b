{
  cargo,
  clippy,
  deadnix,
  dovecot,
  mkShell,
  perl,
  radicale,
  rustc,
  rustfmt,
  shellcheck,
  statix,
  xandikos,
}:
mkShell {
  # What `cargo xtask test` would otherwise fetch.
  packages = [
    cargo
    clippy
    deadnix
    dovecot
    perl
    radicale
    rustc
    rustfmt
    shellcheck
    statix
    xandikos
  ];
}
