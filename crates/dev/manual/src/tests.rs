//! What needs `man`, zsh or fish is checked where that is installed.

use std::env;
use std::process::Command;

use orga_api::CAPABILITIES;
use tempfile::TempDir;

use super::*;

fn share() -> TempDir {
    let share = TempDir::new().unwrap();
    install(share.path(), None).unwrap();
    for add_on in orga_api::ADD_ONS {
        install(share.path(), Some(add_on.name)).unwrap();
    }
    share
}

/// What a program prints, if it is installed. It must not complain.
fn printed(share: &TempDir, program: &str, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(share).env_clear();
    command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
    command.env("HOME", share.path()).env("LC_ALL", "C.UTF-8");
    let Ok(output) = command.output() else {
        orga_testbed::skip(format!("{program} is not installed"));
        return None;
    };
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && complaint.is_empty(),
        "{arguments:?}: {complaint}"
    );
    Some(String::from_utf8(output.stdout).unwrap())
}

#[test]
fn the_command_reference_is_not_stale() {
    let committed = fs::read_to_string(reference_path()).unwrap();
    assert!(committed == reference::page(), "run `cargo xtask docs`");
}

#[test]
fn each_subcommand_has_an_example_that_a_shell_and_its_program_accept() {
    let share = TempDir::new().unwrap();
    let clients = CAPABILITIES.iter().map(|one| orga_client::command(one));
    for program in clients.chain([orga_operator::command()]) {
        let leaves = program
            .get_subcommands()
            .flat_map(|one| match one.has_subcommands() {
                true => one.get_subcommands().collect(),
                false => vec![one],
            });
        for subcommand in leaves {
            let help = subcommand.get_after_help().unwrap().to_string();
            let (_, example) = help.split_once(orga_client::help::EXAMPLE).unwrap();
            let example = example.trim().trim_start_matches("sudo ");
            let script = format!("printf '%s\\n' {}", example.split(" > ").next().unwrap());
            let words = printed(&share, "sh", &["-c", &script]).unwrap();
            let matches = program.clone().try_get_matches_from(words.lines());
            let matches = matches.unwrap();
            let (outer, inner) = matches.subcommand().unwrap();
            assert_eq!(
                inner.subcommand_name().unwrap_or(outer),
                subcommand.get_name()
            );
        }
    }
}

#[test]
fn groff_sets_each_page_without_a_warning() {
    let share = share();
    for (path, _) in man::pages().into_iter().map(page::Page::into_file) {
        let Some(page) = printed(
            &share,
            "groff",
            &["-man", "-Kutf8", "-Tutf8", "-ww", "-P-cbou", &path],
        ) else {
            return;
        };
        assert!(page.contains("SEE ALSO") && !page.contains("\\f"), "{page}");
    }
}

#[test]
fn each_daemons_page_has_its_promises_and_each_clients_page_its_flags() {
    let share = share();
    let page = |path: String| {
        fs::read_to_string(share.path().join(path))
            .unwrap()
            .replace(r"\-", "-")
            .replace(r"\*(Aq", "'")
    };
    for capability in CAPABILITIES {
        let daemon = page(format!("man/man8/orga-{}-daemon.8", capability.name));
        let (_, security) = daemon.split_once(".SH SECURITY").unwrap();
        assert!(
            capability
                .never
                .iter()
                .all(|promise| security.contains(&promise.replace('`', "")))
        );

        let has_no_secret = orga_api::Daemon::named(capability.name)
            .unwrap()
            .protocol
            .is_none();
        assert_eq!(security.contains("No secret."), has_no_secret);

        let client = page(format!("man/man1/orga-{}.1", capability.name));
        let parameters = capability.commands().flat_map(|one| one.describe().1);
        for parameter in parameters.filter(|one| !one.wire_only && !one.positional) {
            assert!(
                client.contains(&format!("--{}", parameter.flag())),
                "{}",
                parameter.name
            );
        }
    }
}

/// A program, what was typed after it, and the one word that goes on from there.
const COMPLETED: [(&str, &str, &str); 4] = [
    ("orga-mail-read", "sea", "search"),
    ("orga-mail-read", "search --has", "--has-attachment"),
    ("orga-calendar-write", "update --clear loc", "location"),
    ("orga", "check-config --js", "--json"),
];

#[test]
fn bash_completes_operations_flags_and_choices() {
    let share = share();
    for (program, typed, expected) in COMPLETED {
        let script = format!(
            r#"source bash-completion/completions/{program}
            compopt() {{ :; }} # It works only while a key is being answered.
            COMP_WORDS=({program} {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            [[ $(complete -p {program}) =~ -F\ ([^ ]+) ]]
            ${{BASH_REMATCH[1]}} {program} "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
            echo "${{COMPREPLY[@]}}""#
        );
        assert_eq!(
            printed(&share, "bash", &["--norc", "-c", &script])
                .unwrap()
                .trim(),
            expected
        );
    }
}

#[test]
fn fish_completes_operations_flags_and_choices() {
    let share = share();
    for (program, typed, expected) in COMPLETED {
        let script = format!(
            "source fish/vendor_completions.d/{program}.fish; complete -C '{program} {typed}'"
        );
        if let Some(offered) = printed(&share, "fish", &["--no-config", "-c", &script]) {
            assert_eq!(offered.split_whitespace().next(), Some(expected));
        }
    }
}

#[test]
fn zsh_reads_each_script() {
    let share = share();
    for (path, _) in completions::files()
        .iter()
        .filter(|(path, _)| path.starts_with("zsh"))
    {
        if let Some(remarks) = printed(&share, "zsh", &["-fn", path]) {
            assert_eq!(remarks, "");
        }
    }
}
