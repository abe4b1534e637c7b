//! A private PostgreSQL, for SOGo and DAViCal.

use std::process::Command;
use std::{fs, io};

use crate::installation::{Installation, run};
use crate::{Port, Process};

const PROGRAMS: &str = "usr/lib/postgresql/*/bin";

/// A running server, whose users need no password. The first is `postgres`.
#[derive(Debug)]
pub(super) struct Postgres {
    process: Process,
    port: Port,
}

impl Postgres {
    pub(super) fn start(installation: &Installation) -> io::Result<Self> {
        let options = "--pgdata=db --username=postgres --auth=trust --encoding=UTF8 --no-sync";
        run(installation
            .command(&format!("{PROGRAMS}/initdb"))?
            .args(options.split(' ')))?;

        let port = Port::reserve()?;
        let mut command = installation.command(&format!("{PROGRAMS}/postgres"))?;
        command.args([
            "-D",
            "db",
            "--fsync=off",
            "--jit=off",
            "--unix_socket_directories=",
        ]);
        command.args(["-h", "127.0.0.1", "-p", &port.number().to_string()]);
        // It listens before it takes logins.
        let status = installation.site.path().join("db/postmaster.pid");
        let is_ready = || fs::read_to_string(&status).is_ok_and(|text| text.contains("\nready"));
        let process = installation.start("PostgreSQL", &mut command, is_ready)?;
        Ok(Self { process, port })
    }

    pub(super) fn port(&self) -> u16 {
        self.port.number()
    }

    /// A command that finds this server, and PostgreSQL's own clients.
    pub(super) fn client(&self, installation: &Installation, pattern: &str) -> io::Result<Command> {
        let clients = installation
            .find(&format!("{PROGRAMS}/psql"))?
            .with_file_name("");
        let mut command = installation.command(pattern)?;
        command.env("PATH", format!("{}:/usr/bin:/bin", clients.display()));
        command
            .env("PGHOST", "127.0.0.1")
            .env("PGPORT", self.port().to_string());
        command.env("PGUSER", "postgres");
        Ok(command)
    }

    pub(super) fn execute(
        &self,
        installation: &Installation,
        database: &str,
        sql: &str,
    ) -> io::Result<()> {
        let mut psql = self.client(installation, &format!("{PROGRAMS}/psql"))?;
        run(psql.args(["--no-psqlrc", "--command", sql, database]))
    }
}

impl Drop for Postgres {
    /// If it were killed, its shared memory would stay.
    fn drop(&mut self) {
        let _ = self.process.terminate();
    }
}
