//! `docs/commands.md`

use orga_api::{ADD_ONS, Audience, CORE, Capability, Definition, Kind, Parameter};

const OPENING: &str = "\
# Commands

<!-- Generated from the definitions by `cargo xtask docs`. -->

[Conventions](conventions.md) has what all commands share: output, errors, `--input`, times and limits.
`…` marks what can be repeated. Every client also has `capabilities`, which needs no daemon.
";

pub fn page() -> String {
    let clients = |all: &[&Capability]| String::from_iter(all.iter().copied().map(client));
    format!(
        "{OPENING}{}{}{}",
        clients(CORE),
        operator(),
        clients(ADD_ONS)
    )
}

fn client(capability: &Capability) -> String {
    let program = format!("orga-{}", capability.name);
    let never = capability.never.join("; ");
    let operations: String = capability
        .commands()
        .map(|one| operation(&program, one))
        .collect();
    format!(
        "\n## {program}\n\n{} It will never: {never}.\n{operations}",
        capability.summary
    )
}

fn operation(program: &str, definition: &Definition) -> String {
    let (about, (summary, parameters)) = (definition.about, definition.describe());
    let audience = if about.audience == Audience::Owners {
        " For owners only."
    } else {
        ""
    };
    let example = format!("{program} {} {}", about.name, about.example);
    let rows = parameters.iter().map(|one| (usage(one), one.full_help()));
    format!(
        "\n### {program} {}\n\n{summary}{audience}\n\n    {}\n{}",
        about.name,
        example.trim_end(),
        table(rows)
    )
}

fn usage(parameter: &Parameter) -> String {
    let (flag, value) = (parameter.flag(), &parameter.value_name);
    let more = if parameter.repeated { "…" } else { "" };
    match parameter.kind {
        _ if parameter.wire_only => format!("`\"{}\"`, on the wire", parameter.name),
        _ if parameter.positional => format!("`{value}{more}`"),
        Kind::Switch => format!("`--{flag}`"),
        _ => format!("`--{flag} {value}`{more}"),
    }
}

fn operator() -> String {
    let command = orga_operator::command();
    let subcommands: String = (command.get_subcommands())
        .map(|one| {
            let about = one.get_about().map(ToString::to_string).unwrap_or_default();
            format!(
                "\n### orga {}\n\n{about}.\n{}",
                one.get_name(),
                arguments(one)
            )
        })
        .collect();
    format!(
        "\n## orga\n\nThe command for owners and operators.\n{}{subcommands}",
        arguments(&command)
    )
}

fn arguments(command: &clap::Command) -> String {
    table(command.get_arguments().map(describe))
}

/// How an argument is written, and what it means.
fn describe(argument: &clap::Arg) -> (String, String) {
    let takes_values = argument.get_action().takes_values();
    let value = argument.get_value_names().and_then(<[_]>::first);
    let value = value.filter(|_| takes_values).map(ToString::to_string);
    let flag = argument.get_long().map(|flag| format!("--{flag}"));
    let words: Vec<_> = flag.into_iter().chain(value).collect();

    let help = argument.get_long_help().or(argument.get_help());
    let mut help = help.map(ToString::to_string).unwrap_or_default();
    if takes_values {
        let choices = argument.get_possible_values();
        let choices: Vec<_> = choices.iter().map(|one| one.get_name()).collect();
        if !choices.is_empty() {
            help += &format!(" [one of: {}]", choices.join(", "));
        }
        if let Some(variable) = argument.get_env() {
            help += &format!(" [env: {}]", variable.display());
        }
        if let Some(value) = argument.get_default_values().first() {
            help += &format!(" [default: {}]", value.display());
        }
    }
    (format!("`{}`", words.join(" ")), help)
}

/// A table of arguments and their meanings, if there are any.
fn table(rows: impl Iterator<Item = (String, String)>) -> String {
    let row = |(usage, help): (String, String)| {
        let help = Vec::from_iter(help.split_whitespace()).join(" ");
        format!("| {usage} | {} |\n", help.replace('|', r"\|"))
    };
    match String::from_iter(rows.map(row)) {
        none if none.is_empty() => none,
        rows => format!("\n| Argument | |\n|---|---|\n{rows}"),
    }
}
