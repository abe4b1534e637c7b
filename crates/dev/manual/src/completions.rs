//! Completions, at the paths below `share` where each shell looks for them.

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, ValueHint};
use clap_complete::Shell;
use orga_api::{CAPABILITIES, Capability};

pub fn files() -> Vec<(String, String)> {
    let clients = CAPABILITIES.iter().copied().map(client);
    let mut files = Vec::new();
    for command in clients.chain([orga_operator::command()]).map(with_hints) {
        let name = command.get_name().to_owned();
        for (shell, path) in [
            (Shell::Bash, format!("bash-completion/completions/{name}")),
            (Shell::Zsh, format!("zsh/site-functions/_{name}")),
            (
                Shell::Fish,
                format!("fish/vendor_completions.d/{name}.fish"),
            ),
        ] {
            files.push((path, script(shell, command.clone())));
        }
    }
    files
}

fn script(shell: Shell, mut command: Command) -> String {
    let name = command.get_name().to_owned();
    // clap_complete's script for bash finds no subcommand of a program with a hyphen in its name.
    let stand_in = match shell {
        Shell::Bash => name.replace('-', "_"),
        _ => name.clone(),
    };
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, &stand_in, &mut script);
    String::from_utf8_lossy(&script).replace(&format!(" {stand_in}\n"), &format!(" {name}\n"))
}

/// With the choices, which a client itself leaves to the definition's own check.
fn client(capability: &Capability) -> Command {
    orga_client::command(capability).mut_subcommands(|subcommand| {
        let definition = capability.operation(subcommand.get_name());
        let parameters = definition.map(|one| one.describe().1).unwrap_or_default();
        subcommand.mut_args(|argument| {
            match parameters
                .iter()
                .find(|one| *argument.get_id() == *one.name)
            {
                Some(one) if !one.choices.is_empty() => {
                    argument.value_parser(PossibleValuesParser::new(one.choices.clone()))
                }
                _ => argument,
            }
        })
    })
}

/// File names are offered only where a file is meant.
fn with_hints(command: Command) -> Command {
    let hinted = |argument: Arg| {
        let name = argument.get_value_names().and_then(<[_]>::first);
        let hint = match name.map(|name| name.as_str()) {
            _ if !argument.get_action().takes_values() => return argument,
            _ if argument.get_value_hint() != ValueHint::Unknown => return argument,
            Some("FILE") => ValueHint::FilePath,
            _ => ValueHint::Other,
        };
        argument.value_hint(hint)
    };
    command.mut_args(hinted).mut_subcommands(with_hints)
}
