//! What init does to the system besides writing files.

use std::process::{Command, Stdio};

use nix::unistd::{Group, geteuid};
use orga_api::{Code, Result};

use crate::layout::{GROUP, TARGET, is_nixos};
use crate::output::shell_word;

/// A program and its arguments.
type Step<'a> = Vec<&'a str>;

/// Refuses before the first question, where the answers would be of no use.
pub fn check_system() -> Result<()> {
    const ELSEWHERE: &str = "For a try as yourself, give --config FILE and use `orga serve`.";
    if is_nixos() {
        return Err(Code::Unsupported
            .because("on NixOS, the module writes the configuration")
            .hint(format!("Set `services.orga`. {ELSEWHERE}")));
    }
    if !geteuid().is_root() {
        return Err(Code::Denied
            .because("only root can set up the system's services")
            .hint(format!("Run `sudo orga init`. {ELSEWHERE}")));
    }
    if !matches!(Group::from_name(GROUP), Ok(Some(_))) {
        return Err(Code::Unavailable
            .because(format!(
                "there is no group `{GROUP}`, so Orga's services are not installed"
            ))
            .hint(format!("Install Orga's package first. {ELSEWHERE}")));
    }
    Ok(())
}

/// `gpasswd` and not `usermod`, which is not on the `PATH` after a plain `su`.
pub fn steps<'a>(agent: &'a str, owners: &'a [String]) -> Vec<Step<'a>> {
    let users = [agent].into_iter().chain(owners.iter().map(String::as_str));
    let groups = users.map(|user| vec!["gpasswd", "--add", user, GROUP]);
    let units = ["enable", "restart"].map(|verb| vec!["systemctl", verb, TARGET]);
    groups.chain(units).collect()
}

/// Gives the commands that it ran. If one fails, the error has those that are left.
pub fn run(steps: &[Step]) -> Result<Vec<String>> {
    let typed = |step: &Step| Vec::from_iter(step.iter().map(|word| shell_word(word))).join(" ");
    let commands = Vec::from_iter(steps.iter().map(typed));
    for (index, step) in steps.iter().enumerate() {
        perform(step).map_err(|cause| {
            let (failed, left) = (&commands[index], commands[index..].join(" && "));
            Code::Unavailable
                .because(format!(
                    "the files are written, but `{failed}` failed: {cause}"
                ))
                .hint(format!("Fix that, then run as root: {left}"))
        })?;
    }
    Ok(commands)
}

fn perform(step: &Step) -> Result<(), String> {
    let mut command = Command::new(step[0]);
    let output = command.args(&step[1..]).stdin(Stdio::null()).output();
    let output = output.map_err(|error| error.to_string())?;
    match String::from_utf8_lossy(&output.stderr).trim() {
        _ if output.status.success() => Ok(()),
        "" => Err(output.status.to_string()),
        said => Err(said.to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_caller_joins_the_group_before_the_units_start() {
        let owners = ["robin".to_owned()];
        let lines = Vec::from_iter(steps("bot", &owners).iter().map(|step| step.join(" ")));

        let expected = [
            "gpasswd --add bot orga",
            "gpasswd --add robin orga",
            "systemctl enable orga.target",
            "systemctl restart orga.target",
        ];
        assert_eq!(lines, expected);
    }

    #[test]
    fn a_step_that_fails_leaves_the_commands_that_are_still_to_run() {
        let error = run(&[vec!["true"], vec!["false"], vec!["echo", "a b"]]).unwrap_err();

        assert!(error.message.contains("`false` failed"), "{error}");
        assert!(error.hint.unwrap().ends_with(": false && echo 'a b'"));
    }
}
