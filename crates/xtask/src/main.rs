//! Developer commands, each of which fetches what it needs.
//!
//! They write only to the build folder and a cache folder (and add rustfmt and clippy to a
//! toolchain that lacks them). They never install a system package, and never need root.

mod debian;
#[path = "../../testbed/src/programs.rs"]
mod programs;
mod setup;

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use setup::Tool;

const USAGE: &str = "\
cargo xtask test                 format, lint and every test
cargo xtask demo [-- COMMAND...] `orga demo`: a tour on sample data, or COMMAND among it
cargo xtask docs                 write the part of the manual that is generated
cargo xtask setup                only fetch the servers, so that `cargo test` finds them";

const TEST_TOOLS: [Tool; 4] = [
    Tool::Dovecot,
    Tool::Radicale,
    Tool::Xandikos,
    Tool::Shellcheck,
];

fn main() -> ExitCode {
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [task] if task == "test" => test(),
        [task] if task == "docs" => run(&mut cargo("run --quiet --package orga-manual")),
        [task] if task == "setup" => setup::provide(&TEST_TOOLS),
        [task, rest @ ..] if task == "demo" => demo(rest),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    if let Err(error) = outcome {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn test() -> io::Result<()> {
    setup::provide(&TEST_TOOLS)?;
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if version_of(&mut cargo(subcommand)).is_none() {
            run(Command::new("rustup").args(["component", "add", component]))
                .map_err(|error| io::Error::other(format!("install {component} ({error})")))?;
        }
    }
    run(cargo("fmt --all --check").current_dir(root()))?;
    run(Command::new(programs::find("shellcheck")?).args(shell_scripts(root())?))?;
    run(cargo("clippy --locked --workspace --all-targets -- --deny warnings").current_dir(root()))?;
    run(cargo("test --locked --workspace --no-fail-fast").current_dir(root()))
}

fn demo(arguments: &[OsString]) -> io::Result<()> {
    setup::provide(&[Tool::Dovecot, Tool::Radicale])?;
    run(&mut cargo("build --locked --package orga --bins"))?;
    Err(
        cargo("run --quiet --locked --package orga --bin orga -- --pretty demo")
            .args(arguments)
            .exec(),
    )
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.args(arguments.split(' '));
    // Build scripts watch these. Passed on, they would rebuild what a plain `cargo` has built.
    let describes_xtask =
        |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(describes_xtask)) {
        command.env_remove(name);
    }
    command
}

/// Every file below `folder` that starts as a script for `sh` or `bash` does.
fn shell_scripts(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut scripts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        if kind.is_dir() && entry.file_name() != ".git" && entry.file_name() != "target" {
            scripts.extend(shell_scripts(&path)?);
        } else if kind.is_file() && is_shell_script(&path)? {
            scripts.push(path);
        }
    }
    Ok(scripts)
}

fn is_shell_script(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(64).read_to_end(&mut start)?;
    let start = String::from_utf8_lossy(&start);
    let interpreter = start
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("#!"));
    let mut words = interpreter.unwrap_or_default().split(['/', ' ']);
    Ok(words.any(|word| word == "sh" || word == "bash")
        || path.extension().is_some_and(|end| end == "sh"))
}

/// Runs a command that has to succeed. Its output goes to stderr, leaving stdout to the demo.
fn run(command: &mut Command) -> io::Result<()> {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    let line = words
        .map(|word| word.to_string_lossy())
        .collect::<Vec<_>>()
        .join(" ");
    match command.stdout(io::stderr()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(io::Error::other(format!("`{line}` failed ({status})"))),
        Err(error) => Err(io::Error::other(format!("cannot run `{line}`: {error}"))),
    }
}

/// What a program prints for `--version`, if it runs at all.
fn version_of(command: &mut Command) -> Option<String> {
    let output = command.arg("--version").output().ok()?;
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
