{
  description = "Mail and calendar for an AI agent, without your passwords and without the power to send";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs =
    { self, nixpkgs }:
    let
      forEachSystem =
        make:
        nixpkgs.lib.genAttrs [ "aarch64-linux" "x86_64-linux" ] (
          system: make nixpkgs.legacyPackages.${system}
        );
      packageFor = pkgs: name: self.packages.${pkgs.stdenv.hostPlatform.system}.${name};
    in
    {
      packages = forEachSystem (pkgs: {
        default = pkgs.callPackage ./nix/package.nix { };
        orga-mailbox = pkgs.callPackage ./nix/package.nix { addOn = "mailbox"; };
        orga-outbox = pkgs.callPackage ./nix/package.nix { addOn = "outbox"; };
      });

      devShells = forEachSystem (pkgs: {
        default = pkgs.callPackage ./nix/shell.nix { };
      });

      checks = forEachSystem (pkgs: {
        nixos = pkgs.testers.runNixOSTest (import ./nix/test.nix self.nixosModules.default);
      });

      # The flake's packages, since a stable release's Rust may be too old for them.
      nixosModules.default =
        { lib, pkgs, ... }:
        {
          imports = [ ./nix/module.nix ];
          services.orga = {
            package = lib.mkDefault (packageFor pkgs "default");
            mailbox.package = lib.mkDefault (packageFor pkgs "orga-mailbox");
            outbox.package = lib.mkDefault (packageFor pkgs "orga-outbox");
          };
        };
    };
}
