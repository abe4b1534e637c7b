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
      addOns = nixpkgs.lib.filterAttrs (name: row: row.add_on == name) (
        nixpkgs.lib.importJSON ./nix/services.json
      );
    in
    {
      packages = forEachSystem (
        pkgs:
        nixpkgs.lib.mapAttrs' (addOn: _: {
          name = "orga-${addOn}";
          value = pkgs.callPackage ./nix/package.nix { inherit addOn; };
        }) addOns
        // {
          default = pkgs.callPackage ./nix/package.nix { };
        }
      );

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
          services.orga =
            lib.mapAttrs (addOn: _: { package = lib.mkDefault (packageFor pkgs "orga-${addOn}"); }) addOns
            // {
              package = lib.mkDefault (packageFor pkgs "default");
            };
        };
    };
}
