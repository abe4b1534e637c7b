{ lib, rustPlatform }:
let
  manifest = lib.importTOML ../Cargo.toml;
in
rustPlatform.buildRustPackage {
  pname = "orga";
  inherit (manifest.workspace.package) version;

  src = lib.cleanSource ../.;
  cargoLock.lockFile = ../Cargo.lock;
  cargoBuildFlags = [
    "--package=orga"
    "--package=orga-manual"
  ];

  # The tests start servers and containers. The flake's check runs the package instead.
  doCheck = false;

  postInstall = ''
    install -Dm644 -t $out/lib/systemd/system systemd/*.{service,socket,target}
    install -Dm644 systemd/orga.tmpfiles $out/lib/tmpfiles.d/orga.conf
    install -Dm644 -t $out/share/doc/orga README.md
    cp -R docs $out/share/doc/orga/
    $out/bin/orga-manual $out/share
    rm $out/bin/orga-manual
    substituteInPlace $out/lib/systemd/system/*.service --replace-fail /usr/ $out/
  '';

  meta = {
    inherit (manifest.package) description;
    license = [
      lib.licenses.mit
      lib.licenses.asl20
    ];
    mainProgram = "orga";
    platforms = [
      "aarch64-linux"
      "x86_64-linux"
    ];
  };
}
