//! The files in `systemd/`, made from its table of daemons and its templates.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use serde::Deserialize;

use crate::root;

const NOTICE: &str = "# Made by `cargo xtask units` from daemons.toml and templates/.\n\n";

/// A row of `daemons.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Daemon {
    summary: String,
    memory: String,
    /// The highest accepted score of `systemd-analyze security`, in tenths.
    pub exposure: u32,
    parts: Vec<String>,
}

/// Where the units are.
pub fn folder() -> PathBuf {
    root().join("systemd")
}

/// The table, by name.
pub fn daemons() -> io::Result<BTreeMap<String, Daemon>> {
    toml::from_str(&fs::read_to_string(folder().join("daemons.toml"))?).map_err(io::Error::other)
}

/// The text that each file should have, by its name.
pub fn render() -> io::Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    let daemons = daemons()?;
    for (name, daemon) in &daemons {
        for kind in ["service", "socket"] {
            let text = NOTICE.to_owned() + &daemon.render(name, kind)?;
            files.insert(format!("orga-{name}.{kind}"), text);
        }
    }
    for kind in ["target", "sysusers", "tmpfiles"] {
        let mut text = NOTICE.to_owned() + &template("shared", kind)?;
        for (name, daemon) in &daemons {
            text += &daemon.render(name, kind)?;
        }
        files.insert(format!("orga.{kind}"), text);
    }
    Ok(files)
}

pub(crate) fn write() -> io::Result<()> {
    (render()?.iter()).try_for_each(|(file, text)| fs::write(folder().join(file), text))
}

impl Daemon {
    fn render(&self, name: &str, kind: &str) -> io::Result<String> {
        let mut text = template("daemon", kind)?;
        for part in &self.parts {
            if template(part, "service")?.is_empty() {
                return Err(io::Error::other(format!(
                    "{name}: there is no part `{part}`"
                )));
            }
            text += &template(part, kind)?;
        }
        let values = [
            ("NAME", name),
            ("SUMMARY", &self.summary),
            ("MEMORY", &self.memory),
        ];
        Ok(fill(text, &values))
    }
}

/// Empty if that part adds nothing to this kind of file.
fn template(part: &str, kind: &str) -> io::Result<String> {
    match fs::read_to_string(folder().join(format!("templates/{part}.{kind}"))) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        outcome => outcome,
    }
}

/// Puts each value in place of `@KEY@`.
pub(crate) fn fill(template: String, values: &[(&str, &str)]) -> String {
    let put = |text: String, (key, value): &(&str, &str)| text.replace(&format!("@{key}@"), value);
    values.iter().fold(template, put)
}
