//! A server program with a folder and a port of its own.

use std::process::Command;
use std::{env, fs, io};

use crate::{Folder, Port, Process, programs};

#[derive(Debug)]
pub(crate) struct Server {
    // Declared first, so that it has ended when its folder is removed.
    _process: Process,
    pub(crate) folder: Folder,
    pub(crate) port: Port,
}

impl Server {
    /// Runs `program` among these files, and waits until it listens. In an argument, `{port}`
    /// stands for its port.
    pub(crate) fn start(
        program: &str,
        arguments: &str,
        files: &[(&str, &str)],
    ) -> io::Result<Self> {
        let mut command = Command::new(programs::find(program)?);
        let (folder, port) = (Folder::new_in(env::temp_dir())?, Port::reserve()?);
        let root = folder.path();
        for (name, content) in files {
            fs::write(root.join(name), content)?;
        }
        let arguments = arguments.replace("{port}", &port.number().to_string());
        command.args(arguments.split(' ')).current_dir(root);
        let mut process = Process::spawn_logged(program, &mut command, &root.join("log"))?;
        process.wait_until(|| port.is_listening())?;
        Ok(Self {
            _process: process,
            folder,
            port,
        })
    }
}
