# A NixOS test: an agent uses a real Radicale through the module, and cannot get at the password.
let
  table = builtins.fromJSON (builtins.readFile ./services.json);
  core = builtins.filter (name: table.${name}.add_on == null) (builtins.attrNames table);
in
module: {
  name = "orga";

  nodes.machine =
    { pkgs, ... }:
    {
      imports = [ module ];

      environment.systemPackages = [ pkgs.curl ];

      users.users = {
        assistant.isNormalUser = true;
        stranger = {
          isNormalUser = true;
          extraGroups = [ "orga" ];
        };
      };

      # Stands in for agenix: a file of root's that exists only at run time.
      systemd.tmpfiles.rules = [ "f /run/calendar-password 0400 root root - test-password" ];

      services = {
        radicale = {
          enable = true;
          settings.auth = {
            type = "htpasswd";
            htpasswd_encryption = "plain";
            htpasswd_filename = toString (pkgs.writeText "users" "calendar:test-password");
          };
        };

        orga = {
          enable = true;
          credentials = {
            calendar.main = "/run/calendar-password";
            calendar-write.main = "/run/calendar-password";
          };
          settings = {
            timezone = "Europe/Berlin";
            agents.assistant.allow = [
              "calendar"
              "calendar-write"
            ];
            calendar.main = {
              url = "http://localhost:5232/";
              user = "calendar";
            };
          };
        };
      };
    };

  testScript = ''
    import json

    machine.wait_for_unit("orga.target")
    machine.wait_for_open_port(5232)
    machine.succeed("curl -fu calendar:test-password -X MKCALENDAR http://localhost:5232/calendar/public/")

    with subtest("every daemon starts, confined and as a user of its own"):
        for name in ${builtins.toJSON core}:
            status = json.loads(machine.succeed(f"orga-{name} status"))
            assert status["sandbox"] == {"landlock": True, "seccomp": True}, status
            machine.succeed(f"pgrep -u orga-{name}")

    with subtest("the agent writes an event and reads it back"):
        machine.succeed(
            "runuser -u assistant -- orga-calendar-write create"
            " --collection calendar/public --summary Dentist --start tomorrow"
        )
        assert "Dentist" in machine.succeed("runuser -u assistant -- orga-calendar events")

    with subtest("a user with no grant is denied"):
        assert '"denied"' in machine.fail("runuser -u stranger -- orga-calendar events")

    with subtest("the agent cannot read the password"):
        for path in ["/run/calendar-password", "/run/credentials/orga-calendar.service/secret_main"]:
            machine.succeed(f"grep -q test-password {path}")
            machine.fail(f"runuser -u assistant -- cat {path}")
  '';
}
