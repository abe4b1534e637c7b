//! A private sabre/dav: the example server that comes with it, on SQLite.

use std::{fs, io};

use super::{DavServer, php, sql_string};
use crate::installation::{Installation, run};
use crate::{Login, Port};

const EXAMPLES: &str = "usr/share/doc/php-sabre-dav/examples";

/// What is changed in the example.
const EDITS: [(&str, &str); 3] = [
    // It offers only Digest, which Orga does not speak.
    (
        r"new \Sabre\DAV\Auth\Backend\PDO($pdo)",
        r"new class extends \Sabre\DAV\Auth\Backend\AbstractBasic {
            function validateUserPass($user, $password) { return $password === getenv('PASSWORD'); }
        }",
    ),
    ("// $baseUri =", "$baseUri ="),
    // It would fail on each warning, and PHP 8 has many for this code.
    ("set_error_handler(", "// set_error_handler("),
];

impl DavServer {
    /// Starts a sabre/dav.
    pub fn sabre(human: &Login) -> io::Result<Self> {
        let installation = Installation::of("sabre")?;
        let example = |name| fs::read_to_string(installation.find(&format!("{EXAMPLES}/{name}"))?);
        let edit = |script: String, (old, new)| script.replace(old, new);
        let script = EDITS.into_iter().fold(example("calendarserver.php")?, edit);
        installation.site.write("server.php", &script)?;

        let principal = sql_string(&format!("principals/{}", human.user));
        installation.site.create_folders(&["data"])?;
        run(installation.command("usr/bin/sqlite3")?.args([
            "data/db.sqlite",
            &example("sql/sqlite.principals.sql")?,
            &example("sql/sqlite.calendars.sql")?,
            &format!("INSERT INTO principals (uri) VALUES ({principal})"),
        ]))?;

        let port = Port::reserve()?;
        let extensions = ["pdo_sqlite", "simplexml", "xmlreader", "xmlwriter"];
        let mut command = php::server(&installation, &port, "usr/share/php", &extensions)?;
        command.arg("server.php").env("PASSWORD", &human.password);
        let php = installation.start("sabre/dav", &mut command, || port.is_listening())?;
        let home = format!("calendars/{}", human.user);
        Ok(Self::new(
            port.number(),
            home,
            human,
            (php, installation, port),
        ))
    }
}
