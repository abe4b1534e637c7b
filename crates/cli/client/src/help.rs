//! The parts of `--help` that clap does not write.

use clap::Command;
use orga_api::{Kind, Parameter};

/// Begins the example in a command's closing text.
pub const EXAMPLE: &str = "Example:";

/// An example is continued on the next line before it gets this wide.
const EXAMPLE_WIDTH: usize = 54;
/// What `Usage: ` leaves of 80 columns.
const USAGE_WIDTH: usize = 73;

/// The names of values whose forms nobody could guess, and those forms.
const FORMS: [(&str, &str); 2] = [
    (
        "TIME",
        "2026-09-01, '2026-09-01 14:00', 1.9.2026, RFC 3339, now, today, 'tomorrow 9:30', \
         yesterday, tuesday, +7d or -2h. Without an offset it is in the configured zone.",
    ),
    ("DURATION", "90m, 1h30m, 2d or PT90M."),
];

/// Ends a command's help with the forms of the values that it takes, and an example.
pub fn with_example(command: Command, example: &str) -> Command {
    let takes = |name: &str| {
        let mut names = command
            .get_arguments()
            .filter_map(|one| one.get_value_names());
        names.any(|names| names.iter().any(|one| one == name))
    };
    let forms = FORMS.iter().filter(|(name, _)| takes(name));
    let paragraphs: Vec<_> = (command
        .get_after_help()
        .map(ToString::to_string)
        .into_iter())
    .chain(forms.map(|(name, forms)| format!("A {name} is {forms}")))
    .chain([format!(
        "{EXAMPLE}\n  {}",
        continued(example.trim_end(), EXAMPLE_WIDTH).replace('\n', "\n  ")
    )])
    .collect();
    command.after_help(paragraphs.join("\n\n"))
}

/// A command, broken before flags so that a shell still reads it as one.
pub fn continued(command: &str, width: usize) -> String {
    let mut pieces = command.split(" --");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for flag in pieces {
        let used = text.lines().last().map_or(0, str::len);
        let fits = used + flag.len() + " --".len() <= width;
        text += if fits { " --" } else { " \\\n  --" };
        text += flag;
    }
    text
}

/// A usage line with what is required, which clap does not know since `--input` may bring it.
pub(crate) fn usage(invocation: &str, parameters: &[Parameter]) -> String {
    let required = parameters
        .iter()
        .filter(|one| one.required && !one.wire_only);
    let words: String = required
        .map(|one| {
            let more = if one.repeated { "..." } else { "" };
            match one.kind {
                _ if one.positional => format!(" <{}>{more}", one.value_name),
                Kind::Switch => format!(" --{}", one.flag()),
                _ => format!(" --{} <{}>{more}", one.flag(), one.value_name),
            }
        })
        .collect();
    continued(&format!("{invocation}{words} [OPTIONS]"), USAGE_WIDTH).replace(" \\\n", "\n       ")
}
