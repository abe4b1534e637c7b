//! PHP's own web server, for sabre/dav and DAViCal.

use std::io;
use std::process::Command;

use crate::Port;
use crate::installation::Installation;

/// What both need, each after those that it depends on.
const EXTENSIONS: [&str; 6] = ["pdo", "xml", "dom", "mbstring", "ctype", "iconv"];

/// The command that serves on `port`, but for what it serves. `libraries` is a folder of PHP code.
pub(super) fn server(
    installation: &Installation,
    port: &Port,
    libraries: &str,
    extensions: &[&str],
) -> io::Result<Command> {
    let (root, tree) = (
        installation.site.path().display(),
        installation.tree.display(),
    );
    // `open_basedir` hides the settings of a copy that is installed on the system.
    let mut settings = format!(
        r#"include_path = ".:{tree}/{libraries}"
open_basedir = "{root}:{tree}"
error_reporting = E_ALL & ~E_DEPRECATED
display_errors = off
log_errors = on
"#
    );
    for name in EXTENSIONS.iter().chain(extensions) {
        let file = installation.find(&format!("usr/lib/php/*/{name}.so"))?;
        settings += &format!("extension = \"{}\"\n", file.display());
    }
    installation.site.write("php.ini", &settings)?;
    let mut command = installation.command("usr/bin/php[0-9]*")?;
    command.env("PHP_INI_SCAN_DIR", "");
    command.args([
        "-c",
        "php.ini",
        "-S",
        &format!("127.0.0.1:{}", port.number()),
    ]);
    Ok(command)
}
