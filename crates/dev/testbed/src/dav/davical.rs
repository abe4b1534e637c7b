//! A private DAViCal.

use std::{env, io};

use super::postgres::Postgres;
use super::{DavServer, php, sql_string};
use crate::installation::{Installation, run};
use crate::{Login, Port};

const SHARE: &str = "usr/share/davical";

impl DavServer {
    /// Starts a DAViCal, with a PostgreSQL of its own.
    pub fn davical(human: &Login) -> io::Result<Self> {
        let installation = Installation::of("davical")?;
        let site = &installation.site;
        let postgres = Postgres::start(&installation)?;
        site.create_folders(&["config"])?;
        create_database(&installation, &postgres, human)?;

        // It looks for its settings beside its code, so this site gets a copy of that.
        let code = ["htdocs", "inc"].map(|name| installation.tree.join(SHARE).join(name));
        run(installation
            .command("bin/cp")?
            .arg("-R")
            .args(code)
            .arg("."))?;
        let database = format!(
            "host=127.0.0.1 port={} dbname=davical user=davical_app",
            postgres.port()
        );
        site.write(
            "config/config.php",
            &format!("<?php $c->pg_connect = ['{database}'];"),
        )?;

        let port = Port::reserve()?;
        let extensions = ["pdo_pgsql", "calendar", "curl", "gettext"];
        let mut command = php::server(&installation, &port, "usr/share/awl/inc", &extensions)?;
        command.args(["-t", "htdocs"]);
        let php = installation.start("DAViCal", &mut command, || port.is_listening())?;
        let home = format!("caldav.php/{}", human.user);
        Ok(Self::new(
            port.number(),
            home,
            human,
            (php, postgres, installation, port),
        ))
    }
}

fn create_database(
    installation: &Installation,
    postgres: &Postgres,
    human: &Login,
) -> io::Result<()> {
    // Without this file, the script would read the system's.
    (installation.site).write("config/administration.yml", "admin_db_host: 127.0.0.1\n")?;
    let modules = [
        installation.find("usr/lib/*/perl5/*")?,
        installation.tree.join("usr/share/perl5"),
    ];
    run(postgres
        .client(installation, &format!("{SHARE}/dba/create-database.sh"))?
        .env(
            "PERL5LIB",
            env::join_paths(modules).map_err(io::Error::other)?,
        )
        .env("TMPDIR", installation.site.path()))?;

    // Two stars mark a password that is not hashed. User 1 is the administrator.
    let (user, password) = (
        sql_string(&human.user),
        sql_string(&format!("**{}", human.password)),
    );
    let account = format!(
        "INSERT INTO usr (user_no, username, fullname, password) VALUES (2, {user}, {user}, {password});
         INSERT INTO principal (user_no, displayname, type_id) VALUES (2, {user}, 1)"
    );
    postgres.execute(installation, "davical", &account)
}
