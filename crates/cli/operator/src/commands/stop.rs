//! `orga stop` and `orga resume`

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use orga_api::status::StatusReply;
use orga_api::{Capability, Code, DAEMONS, Result, text_file};
use orga_config::Config;
use orga_daemon::StopFile;
use orga_terminal::Page;
use serde::Serialize;
use serde_json::json;

use crate::layout::{Layout, TARGET};
use crate::relay::ask_within;
use crate::{Context, file_error};

const TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Serialize)]
struct Report {
    stopped: bool,
    changed: bool,
    stop_file: String,
    warnings: Vec<String>,
}

pub fn stop(context: &Context) -> Result<()> {
    switch(context, true)
}

pub fn resume(context: &Context) -> Result<()> {
    switch(context, false)
}

fn switch(context: &Context, stopped: bool) -> Result<()> {
    let mut warnings = Vec::new();
    let path = stop_file(&context.config, &mut warnings)?;
    let failed = |error| file_error(if stopped { "create" } else { "remove" }, &path, &error);
    if stopped {
        create_folder_of(&path).map_err(failed)?;
    }
    let changed = StopFile::at(&path).set(stopped).map_err(failed)?;
    for writer in DAEMONS.iter().filter(|daemon| daemon.writes_to_a_server()) {
        warnings.extend(confirm(writer.capability, stopped)?);
    }
    let report = Report {
        stopped,
        changed,
        stop_file: path.display().to_string(),
        warnings,
    };
    context.output.report(&report, |page| report.write(page))
}

/// Daemons run on with the configuration that they started with, so a broken one must not keep
/// anyone from stopping them.
fn stop_file(config: &Path, warnings: &mut Vec<String>) -> Result<PathBuf> {
    let error = match Config::load(config) {
        Ok(config) => return Ok(config.stop_file),
        Err(error) => error,
    };
    let text = match fs::read(config) {
        Ok(bytes) => text_file::decode(&bytes)
            .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned()),
        Err(_) if Layout::around(config)?.is_installed() => String::new(),
        Err(_) => return Err(error),
    };
    warnings.push(error.to_string());
    salvage(&text)
}

/// The `stop_file` of the first line that sets one, or else the default.
fn salvage(text: &str) -> Result<PathBuf> {
    let sets_it = |line: &&str| {
        line.trim_start_matches([' ', '\t', '"', '\''])
            .starts_with("stop_file")
    };
    let found = text
        .lines()
        .filter(sets_it)
        .find_map(|line| Config::parse(line).ok());
    Ok(found.map_or_else(|| Config::parse(""), Ok)?.stop_file)
}

fn create_folder_of(path: &Path) -> io::Result<()> {
    if let Some(folder) = path.parent().filter(|folder| !folder.exists()) {
        fs::create_dir_all(folder).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => ErrorKind::NotADirectory.into(),
            _ => error,
        })?;
        // A daemon that cannot look into the folder would stay stopped after `resume`.
        fs::set_permissions(folder, Permissions::from_mode(0o755))?;
    }
    Ok(())
}

/// Asks a writing daemon whether it sees what was just done. A stop that it does not see has failed.
fn confirm(writer: &'static Capability, stopped: bool) -> Result<Option<String>> {
    let name = writer.name;
    match ask_within::<StatusReply>(TIMEOUT, writer, "status", json!({})) {
        Ok(status) if status.stopped == stopped => Ok(None),
        Ok(_) if stopped => Err(Code::Conflict
            .because(format!(
                "{name} can STILL WRITE: it has another `stop_file`, or cannot see this one"
            ))
            .hint(format!("`sudo systemctl stop {TARGET}` ends all daemons."))),
        Ok(_) => Ok(Some(format!(
            "{name} is still stopped: it has another `stop_file`, or cannot enter its folder."
        ))),
        Err(_) if !orga_client::socket_path(writer).exists() => Ok(None),
        Err(error) => Ok(Some(format!("{name} has not confirmed this: {error}."))),
    }
}

impl Report {
    fn write(&self, page: &mut Page) {
        let file = &self.stop_file;
        page.unbroken(match (self.stopped, self.changed) {
            (true, true) => format!("Writes are stopped by {file}."),
            (true, false) => format!("Writes were already stopped by {file}."),
            (false, true) => format!("Writes are allowed again: {file} is removed."),
            (false, false) => format!("Writes were not stopped: there is no {file}."),
        });
        if self.stopped {
            page.unbroken("Reading and an owner's undo still work. `orga resume` ends this.");
        }
        for warning in &self.warnings {
            page.verbatim(&format!("warning: {warning}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stop_file_is_found_in_a_broken_configuration() {
        for (text, expected) in [
            (
                "owners = [\n# stop_file = '/a'\n stop_file='/b' # here\n[",
                "/b",
            ),
            ("\"stop_file\" = \"/c\"\nnonsense", "/c"),
            ("stop_file = 'relative'", "/var/lib/orga/STOP"),
            ("[mail", "/var/lib/orga/STOP"),
        ] {
            assert_eq!(salvage(text).unwrap(), Path::new(expected), "{text}");
        }
    }
}
