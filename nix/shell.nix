{
  cargo,
  clippy,
  deadnix,
  dovecot,
  fish,
  groff,
  mkShell,
  perl,
  radicale,
  rustc,
  rustfmt,
  shellcheck,
  statix,
  xandikos,
  zsh,
}:
mkShell {
  # What `cargo xtask test` would otherwise fetch.
  packages = [
    cargo
    clippy
    deadnix
    dovecot
    fish
    groff
    perl
    radicale
    rustc
    rustfmt
    shellcheck
    statix
    xandikos
    zsh
  ];
}
