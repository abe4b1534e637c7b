//! A private SOGo, with only its calendars in working order.

use std::io;
use std::path::Path;

use super::postgres::Postgres;
use super::{DavServer, sql_string};
use crate::installation::Installation;
use crate::{Login, Port};

impl DavServer {
    /// Starts a SOGo, with a PostgreSQL and a memcached of its own.
    pub fn sogo(human: &Login) -> io::Result<Self> {
        let installation = Installation::of("sogo")?;
        let root = installation.site.path();
        let postgres = Postgres::start(&installation)?;
        let (user, password) = (sql_string(&human.user), sql_string(&human.password));
        let users = format!(
            "CREATE TABLE users (c_uid, c_name, c_cn, c_password, mail)
             AS VALUES ({user}, {user}, {user}, {password}, {user} || '@sogo.example')"
        );
        postgres.execute(&installation, "postgres", &users)?;

        let socket = root.join("memcached");
        let mut command = installation.command("usr/bin/memcached")?;
        let memcached = installation.start("memcached", command.arg("-s").arg(&socket), || {
            socket.exists()
        })?;

        let (port, closed) = (Port::reserve()?, Port::reserve()?);
        installation
            .site
            .write("GNUstep.conf", &gnustep_conf(root, &installation.tree))?;
        let mut command = installation.command("usr/sbin/sogod")?;
        command.env("GNUSTEP_CONFIG_FILE", root.join("GNUstep.conf"));
        for (name, value) in settings(root, &port, &closed, &postgres) {
            command.arg(format!("-{name}")).arg(value);
        }
        let sogod = installation.start("SOGo", &mut command, || port.is_listening())?;
        let (number, home) = (port.number(), format!("SOGo/dav/{}/Calendar", human.user));
        let parts = (sogod, memcached, postgres, installation, port, closed);
        Ok(Self::new(number, home, human, parts))
    }
}

/// Where SOGo's plug-ins are, and what it has in place of the user's home.
fn gnustep_conf(root: &Path, tree: &Path) -> String {
    let (root, tree) = (root.display(), tree.display());
    format!(
        "\
GNUSTEP_SYSTEM_LIBRARY={tree}/usr/lib/GNUstep
GNUSTEP_USER_CONFIG_FILE={root}/user.conf
GNUSTEP_USER_DEFAULTS_DIR={root}/defaults
GNUSTEP_USER_DIR_LIBRARY={root}/library
"
    )
}

/// Its mail servers would be the machine's own, so they are set to the port `closed`.
fn settings(
    root: &Path,
    port: &Port,
    closed: &Port,
    postgres: &Postgres,
) -> Vec<(&'static str, String)> {
    let file = |name| root.join(name).display().to_string();
    let address = |port: &Port| format!("127.0.0.1:{}", port.number());
    let table = |name| {
        format!(
            "postgresql://postgres:none@127.0.0.1:{}/postgres/{name}",
            postgres.port()
        )
    };
    let users = format!(
        r#"({{id = users; type = sql; viewURL = "{}"; canAuthenticate = YES; userPasswordAlgorithm = none;}})"#,
        table("users")
    );
    vec![
        ("WOPort", address(port)),
        ("WONoDetach", "YES".to_owned()),
        ("WOLogFile", "-".to_owned()),
        ("WOPidFile", file("pid")),
        // Each open connection keeps a worker busy.
        ("WOWorkersCount", "8".to_owned()),
        ("SOGoUserSources", users),
        ("SOGoProfileURL", table("profiles")),
        ("OCSFolderInfoURL", table("folders")),
        ("OCSSessionsFolderURL", table("sessions")),
        ("SOGoMemcachedHost", file("memcached")),
        ("SOGoMailSpoolPath", file("spool")),
        ("SOGoMailingMechanism", "smtp".to_owned()),
        ("SOGoSMTPServer", address(closed)),
        ("SOGoIMAPServer", address(closed)),
        ("SOGoSieveServer", format!("sieve://{}", address(closed))),
    ]
}
