//! The command line, built from the operations' definitions.

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Command};
use orga_api::value::invalid;
use orga_api::{Audience, Capability, Definition, Error, Kind, Parameter, Result, wire};
use serde_json::Value;

use crate::capabilities::NAME as CAPABILITIES;
use crate::{Arguments, files, help};

/// What a command line asks for.
pub(crate) enum Invocation {
    Help(String),
    Capabilities,
    Operation(&'static str, Arguments),
}

/// The command line of a capability's client.
pub fn command(capability: &Capability) -> Command {
    command_with(capability, &Vec::from_iter(capability.commands()))
}

fn command_with(capability: &Capability, operations: &[&Definition]) -> Command {
    let program = format!("orga-{}", capability.name);
    let pretty = Arg::new("pretty")
        .long("pretty")
        .global(true)
        .display_order(100)
        .action(ArgAction::SetTrue)
        .help("Print for people, in place of one line of JSON");

    let capabilities = Command::new(CAPABILITIES)
        .about("List the operations, and what this can never do. Needs no daemon.");
    let capabilities = help::with_example(capabilities, &format!("{program} {CAPABILITIES}"));
    let command = Command::new(&program)
        .version(orga_api::VERSION)
        .about(capability.summary)
        .after_help(format!(
            "It will never:\n  - {}\n\nEach operation has a --help of its own, with an example.",
            capability.never.join("\n  - ")
        ))
        .subcommand_value_name("OPERATION")
        .subcommand_help_heading("Operations")
        .arg(pretty)
        .subcommands(subcommands(&program, operations))
        .subcommand(capabilities);
    match capability.default_operation {
        Some(_) => command.arg(input()),
        None => command,
    }
}

/// Operations with two-word names, such as `sequence stop`, are grouped under their first word.
fn subcommands(program: &str, operations: &[&Definition]) -> Vec<Command> {
    let group = |one: &Definition| one.about.name.split_once(' ').map(|(group, _)| group);
    let runs = operations.chunk_by(|one, next| group(one).is_some() && group(one) == group(next));
    let command = |run: &[&Definition]| {
        let Some(group) = group(run[0]) else {
            return subcommand(program, run[0]);
        };
        let members = Vec::from_iter(run.iter().map(|one| subcommand(program, one)));
        let names = Vec::from_iter(members.iter().map(Command::get_name)).join(", ");
        Command::new(group)
            .about(format!("Work on a {group}: {names}."))
            .subcommand_value_name("OPERATION")
            .subcommand_help_heading("Operations")
            .subcommand_required(true)
            .subcommands(members)
    };
    runs.map(command).collect()
}

fn subcommand(program: &str, definition: &Definition) -> Command {
    let about = definition.about;
    let (mut summary, parameters) = definition.describe();
    if about.audience == Audience::Owners {
        summary.push_str(" For owners only.");
    }
    let invocation = format!("{program} {}", about.name);
    let command = Command::new(about.name.rsplit(' ').next().unwrap_or_default())
        .about(summary)
        .override_usage(help::usage(&invocation, &parameters))
        .args(parameters.iter().filter(|one| !one.wire_only).map(flag))
        .arg(input());
    help::with_example(command, &format!("{invocation} {}", about.example))
}

fn input() -> Arg {
    Arg::new("input")
        .long("input")
        .value_name("FILE")
        .help("Read arguments from one JSON object (`-` is stdin)")
}

/// Nothing is required or has a default here, since `--input` may bring it: the definition's own
/// check decides, once both are merged.
fn flag(parameter: &Parameter) -> Arg {
    let mut help = parameter.full_help();
    if parameter.repeated && !parameter.positional {
        help += " [repeatable]";
    }

    let arg = Arg::new(&parameter.name).help(help);
    if parameter.kind == Kind::Switch {
        return arg.long(parameter.flag()).action(ArgAction::SetTrue);
    }
    let action = if parameter.repeated {
        ArgAction::Append
    } else {
        ArgAction::Set
    };
    let arg = arg.value_name(&parameter.value_name).action(action);
    if parameter.positional {
        arg
    } else {
        // A body may well begin with a dash.
        arg.long(parameter.flag()).allow_hyphen_values(true)
    }
}

pub(crate) fn parse(capability: &Capability, words: Vec<OsString>) -> Result<Invocation> {
    // Describing the other operations would be most of a call's start-up time.
    let is_named = |name: &str| words.get(1).is_some_and(|word| word == name);
    let operations = match capability.commands().find(|one| is_named(one.about.name)) {
        Some(named) => vec![named],
        None if is_named(CAPABILITIES) => Vec::new(),
        None => capability.commands().collect(),
    };
    let matches = match command_with(capability, &operations).try_get_matches_from(words) {
        Ok(matches) => matches,
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::DisplayHelp | ErrorKind::DisplayVersion
            ) =>
        {
            return Ok(Invocation::Help(error.to_string()));
        }
        Err(error) => return Err(usage_error(capability, &error)),
    };
    let input = |matches: &ArgMatches| matches.try_get_one::<String>("input").ok()?.cloned();

    match (
        matches.subcommand(),
        capability.default_operation,
        input(&matches),
    ) {
        (Some((CAPABILITIES, _)), ..) => Ok(Invocation::Capabilities),
        (Some((name, flags)), _, outer_input) => {
            let (name, flags) = match flags.subcommand() {
                Some((member, flags)) => (format!("{name} {member}"), flags),
                None => (name.to_owned(), flags),
            };
            let definition = capability.operation(&name)?;
            let mut arguments = read_input(capability, input(flags).or(outer_input))?;
            add_flags(&mut arguments, &definition.describe().1, flags)?;
            Ok(Invocation::Operation(definition.about.name, arguments))
        }
        (None, Some(name), input @ Some(_)) => {
            Ok(Invocation::Operation(name, read_input(capability, input)?))
        }
        (None, ..) => Err(invalid("no operation was given").hint(see_help(capability))),
    }
}

fn read_input(capability: &Capability, path: Option<String>) -> Result<Arguments> {
    let Some(path) = path else {
        return Ok(Arguments::new());
    };
    files::read_text(&path, capability.max_request_bytes)
        .and_then(|text| wire::strict_object(&text))
        .map_err(|error| error.within(format!("--input {path}")))
}

fn add_flags(
    arguments: &mut Arguments,
    parameters: &[Parameter],
    flags: &ArgMatches,
) -> Result<()> {
    for parameter in parameters.iter().filter(|one| !one.wire_only) {
        let value = value(parameter, parameters, flags)
            .map_err(|error| error.within(format!("--{}", parameter.flag())))?;
        if value.is_some_and(|value| arguments.insert(parameter.name.clone(), value).is_some()) {
            let name = &parameter.name;
            return Err(invalid(format!(
                "`{name}` is both on the command line and in --input"
            )));
        }
    }
    Ok(())
}

fn value(parameter: &Parameter, all: &[Parameter], flags: &ArgMatches) -> Result<Option<Value>> {
    if parameter.kind == Kind::Switch {
        return Ok(flags.get_flag(&parameter.name).then_some(Value::Bool(true)));
    }
    let is_flag = |name: &str| name == "pretty" || all.iter().any(|one| one.flag() == name);
    let convert = |text: &String| match parameter.kind {
        _ if text.strip_prefix("--").is_some_and(is_flag) => {
            Err(invalid(format!("its value is missing before {text}")))
        }
        Kind::Integer => (text.parse::<i64>().map(Value::from))
            .map_err(|_| invalid(format!("`{text}` is not a whole number"))),
        _ => Ok(Value::from(text.as_str())),
    };
    let Some(given) = flags.get_many::<String>(&parameter.name) else {
        return Ok(None);
    };
    let mut values = given.map(convert).collect::<Result<Vec<_>>>()?;
    Ok(if parameter.repeated {
        Some(values.into())
    } else {
        values.pop()
    })
}

fn usage_error(capability: &Capability, error: &clap::Error) -> Error {
    let text = error.to_string();
    let cause = text
        .lines()
        .next()
        .unwrap_or_default()
        .trim_start_matches("error: ");
    let suggestion = [ContextKind::SuggestedArg, ContextKind::SuggestedSubcommand]
        .into_iter()
        .find_map(|kind| error.get(kind));
    invalid(cause).hint(match suggestion {
        Some(meant) => format!("Did you mean {meant}?"),
        None => see_help(capability),
    })
}

fn see_help(capability: &Capability) -> String {
    format!("See `orga-{} [OPERATION] --help`.", capability.name)
}

#[cfg(test)]
mod tests;
