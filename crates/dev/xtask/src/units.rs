//! The files in `systemd/`, made from its table of daemons and its templates.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use serde::Deserialize;

use crate::root;

const NOTICE: &str = "# Made by `cargo xtask units` from daemons.toml and templates/.\n\n";
const UNIT_KINDS: [&str; 3] = ["socket", "timer", "service"];

/// A row of `daemons.toml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Daemon {
    pub(crate) summary: String,
    memory: String,
    /// The highest accepted score of `systemd-analyze security`, in tenths.
    pub exposure: u32,
    parts: Vec<String>,
    /// The add-on that it belongs to.
    pub add_on: Option<String>,
    base: Option<String>,
    programs: Option<Vec<String>>,
}

/// Where the units are.
pub fn folder() -> PathBuf {
    root().join("systemd")
}

/// The table, by name.
pub fn daemons() -> io::Result<BTreeMap<String, Daemon>> {
    toml::from_str(&fs::read_to_string(folder().join("daemons.toml"))?).map_err(io::Error::other)
}

/// The rows of an add-on, or of the core.
pub fn daemons_of(add_on: Option<&str>) -> io::Result<BTreeMap<String, Daemon>> {
    let mut rows = daemons()?;
    rows.retain(|_, row| row.add_on.as_deref() == add_on);
    Ok(rows)
}

/// The names of the add-ons.
pub fn add_ons() -> io::Result<Vec<String>> {
    let mut names = Vec::from_iter(daemons()?.into_values().filter_map(|row| row.add_on));
    names.dedup();
    Ok(names)
}

/// The name of an add-on's package, or of the core's.
pub fn package_name(add_on: Option<&str>) -> String {
    add_on.map_or("orga".to_owned(), |name| format!("orga-{name}"))
}

/// The text that each file should have, by its name.
pub fn render() -> io::Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    for kind in ["target", "sysusers", "tmpfiles"] {
        files.insert(
            format!("orga.{kind}"),
            NOTICE.to_owned() + &template("shared", kind)?,
        );
    }
    for (name, daemon) in &daemons()? {
        for kind in daemon.unit_kinds()? {
            let text = NOTICE.to_owned() + &daemon.render(name, kind)?;
            files.insert(format!("orga-{name}.{kind}"), text);
        }
        // The target wants the core alone. An add-on joins it when it is enabled.
        let target = daemon.add_on.is_none().then_some("target");
        for kind in target.into_iter().chain(["sysusers", "tmpfiles"]) {
            let file = format!("{}.{kind}", package_name(daemon.add_on.as_deref()));
            *files.entry(file).or_insert_with(|| NOTICE.to_owned()) +=
                &daemon.render(name, kind)?;
        }
    }
    Ok(files)
}

pub(crate) fn write() -> io::Result<()> {
    (render()?.iter()).try_for_each(|(file, text)| fs::write(folder().join(file), text))
}

impl Daemon {
    /// Which of a socket, a timer and a service it has.
    pub fn unit_kinds(&self) -> io::Result<Vec<&'static str>> {
        let mut kinds = Vec::new();
        for kind in UNIT_KINDS {
            kinds.extend((!template(self.base(), kind)?.is_empty()).then_some(kind));
        }
        Ok(kinds)
    }

    /// The programs that it brings to its package.
    pub(crate) fn programs(&self, name: &str) -> Vec<String> {
        let pair = || vec![format!("orga-{name}"), format!("orga-{name}-daemon")];
        self.programs.clone().unwrap_or_else(pair)
    }

    fn base(&self) -> &str {
        self.base.as_deref().unwrap_or("daemon")
    }

    fn render(&self, name: &str, kind: &str) -> io::Result<String> {
        let mut text = template(self.base(), kind)? + &template("confined", kind)?;
        for part in &self.parts {
            if template(part, "service")?.is_empty() && template(part, "sysusers")?.is_empty() {
                return Err(io::Error::other(format!(
                    "{name}: there is no part `{part}`"
                )));
            }
            text += &template(part, kind)?;
        }
        if self.add_on.is_some() {
            text += &template("add-on", kind)?;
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
