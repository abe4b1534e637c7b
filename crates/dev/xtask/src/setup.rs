//! Fills the cache with the programs that the system lacks.
//!
//! Each gets a folder there, and a launcher in `bin`. The launcher is written last, so a fetch that
//! was cut short starts again.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::stat::{Mode, umask};

use crate::{debian, programs, run, version_of};

/// A program that the demo or the tests need.
#[derive(Clone, Copy)]
pub enum Tool {
    Dovecot,
    Radicale,
    Xandikos,
    Shellcheck,
    SystemdAnalyze,
    Nspawn,
    Debootstrap,
    Nix,
    Statix,
    Deadnix,
    Groff,
    Fish,
    Zsh,
    Ruff,
    Mypy,
    Himalaya,
    /// A Python that can import caldav.
    PythonCaldav,
    /// A Python that can import aiosmtpd.
    PythonAiosmtpd,
}

/// Makes sure that [`programs::find`] finds a working copy of each.
pub fn provide(tools: &[Tool]) -> io::Result<()> {
    // Root's Dovecot runs as `nobody`, who has to be able to read it.
    let usual = umask(Mode::S_IWGRP | Mode::S_IWOTH);
    let outcome = tools.iter().try_for_each(|tool| tool.provide());
    umask(usual);
    outcome
}

/// Keeps other runs out of the cache until it is dropped.
pub fn lock() -> io::Result<File> {
    fs::create_dir_all(programs::cache().join("bin"))?;
    let lock = File::create(programs::cache().join("lock"))?;
    lock.lock()?;
    Ok(lock)
}

impl Tool {
    fn name(self) -> &'static str {
        match self {
            Self::Dovecot => "dovecot",
            Self::Radicale => "radicale",
            Self::Xandikos => "xandikos",
            Self::Shellcheck => "shellcheck",
            Self::SystemdAnalyze => "systemd-analyze",
            Self::Nspawn => "systemd-nspawn",
            Self::Debootstrap => "debootstrap",
            Self::Nix => "nix-instantiate",
            Self::Statix => "statix",
            Self::Deadnix => "deadnix",
            Self::Groff => "groff",
            Self::Fish => "fish",
            Self::Zsh => "zsh",
            Self::Ruff => "ruff",
            Self::Mypy => "mypy",
            Self::Himalaya => "himalaya",
            Self::PythonCaldav => "python-caldav",
            Self::PythonAiosmtpd => "python-aiosmtpd",
        }
    }

    fn provide(self) -> io::Result<()> {
        let (name, cache) = (self.name(), programs::cache());
        let _lock = lock()?;
        if self.is_ready() {
            return Ok(());
        }
        let (folder, launcher) = (cache.join(name), cache.join("bin").join(name));
        eprintln!("Fetching {name} into {}", folder.display());
        let _ = fs::remove_file(&launcher);
        debian::remove(&folder)?;
        let script = self.fetch(&folder).map_err(|error| {
            io::Error::other(format!(
                "cannot fetch {name}: {error}\nInstead, {}.",
                programs::how_to_install(name)
            ))
        })?;
        fs::write(&launcher, format!("#!/bin/sh\n{script} \"$@\"\n"))?;
        fs::set_permissions(&launcher, Permissions::from_mode(0o755))?;
        if self.is_ready() {
            return Ok(());
        }
        // Again, this time to show what it says.
        let outcome = run(Command::new(&launcher).arg("--version").current_dir(folder));
        outcome.inspect_err(|_| drop(fs::remove_file(launcher)))
    }

    fn is_ready(self) -> bool {
        let program = programs::find(self.name()).ok();
        // It has no `--version`.
        if matches!(self, Self::Statix) {
            return program.is_some();
        }
        let version = program
            .and_then(|program| version_of(Command::new(program).current_dir(programs::cache())));
        let least = match self {
            Self::Dovecot => [2, 3],
            Self::Radicale => [3, 9],
            Self::Xandikos => [0, 4],
            Self::SystemdAnalyze | Self::Nspawn => [252, 0],
            _ => [0, 0],
        };
        version.is_some_and(|version| numbers(&version).as_slice() >= least.as_slice())
    }

    /// Gives the launcher's lines, up to the arguments.
    fn fetch(self, folder: &Path) -> io::Result<String> {
        match self {
            Self::Dovecot => fetch_dovecot(folder),
            Self::Radicale => fetch_from_pypi(self.name(), "3.9", folder),
            Self::Xandikos => fetch_from_pypi(self.name(), "0.4", folder),
            Self::Shellcheck => self.fetch_from_debian(&["shellcheck"], folder),
            Self::SystemdAnalyze => self.fetch_from_debian(&["systemd"], folder),
            Self::Nspawn => self.fetch_from_debian(&["systemd-container"], folder),
            Self::Nix => self.fetch_from_debian(&["nix-bin"], folder),
            Self::Debootstrap => {
                let launcher = self.fetch_from_debian(&["debootstrap"], folder)?;
                let scripts = quote(&folder.join("usr/share/debootstrap"));
                Ok(format!("export DEBOOTSTRAP_DIR={scripts}\n{launcher}"))
            }
            Self::Groff => {
                let launcher = self.fetch_from_debian(&["groff-base"], folder)?;
                let [programs, data] =
                    ["usr/bin", "usr/share/groff/current"].map(|path| quote(&folder.join(path)));
                Ok(format!(
                    "export GROFF_BIN_PATH={programs} GROFF_FONT_PATH={data}/font \
                     GROFF_TMAC_PATH={data}/tmac\n{launcher}"
                ))
            }
            Self::Fish => self.fetch_from_debian(&["fish"], folder),
            Self::Zsh => self.fetch_from_debian(&["zsh"], folder),
            Self::Ruff => fetch_from_pypi(self.name(), "0.17.0", folder),
            Self::Mypy => fetch_from_pypi(self.name(), "1.20.0", folder),
            Self::PythonAiosmtpd => python_with("aiosmtpd", "1.4", folder),
            Self::PythonCaldav => python_with("caldav", "3.7", folder),
            Self::Statix | Self::Deadnix | Self::Himalaya => {
                fetch_from_conda_forge(self.name(), folder)
            }
        }
    }

    fn fetch_from_debian(self, packages: &[&str], tree: &Path) -> io::Result<String> {
        debian::unpack(packages, tree)?;
        let places =
            ["usr/bin", "usr/sbin", "bin"].map(|folder| tree.join(folder).join(self.name()));
        let program = places.iter().find(|place| place.exists());
        Ok(launch(tree, program.ok_or(io::ErrorKind::NotFound)?))
    }
}

fn fetch_from_conda_forge(name: &str, folder: &Path) -> io::Result<String> {
    let micromamba = programs::find("micromamba")
        .map_err(|_| io::Error::other("this system has no micromamba"))?;
    run(Command::new(micromamba)
        .args([
            "create",
            "--quiet",
            "--yes",
            "--channel",
            "conda-forge",
            name,
            "--root-prefix",
        ])
        .arg(programs::cache().join("conda"))
        .arg("--prefix")
        .arg(folder))?;
    Ok(format!("exec {}", quote(&folder.join("bin").join(name))))
}

fn numbers(version: &str) -> Vec<u32> {
    version
        .split(|letter: char| !letter.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .collect()
}

/// Dovecot has these paths compiled in, and no setting moves its TLS module or `doveconf`.
///
/// So our copy gets others of the same length, which lead to links in its working folder. That is
/// its `base_dir`, where all its processes start. A mount namespace would be neater, but Ubuntu and
/// most containers do not let a user have one.
const DOVECOT_PATHS: [(&str, &str); 2] = [
    ("/usr/lib/dovecot", "/proc/self/cwd/l"),
    ("/usr/bin/doveconf", "/proc/self/cwd/dc"),
];

fn fetch_dovecot(tree: &Path) -> io::Result<String> {
    debian::unpack(&["dovecot-core", "dovecot-imapd"], tree)?;
    let server = tree.join("usr/sbin/dovecot");
    let mut programs = debian::entries(&tree.join("usr/lib/dovecot"))?;
    programs.extend([server.clone(), tree.join("usr/bin/doveconf")]);
    for program in programs
        .iter()
        .filter(|path| path.is_file() && !path.is_symlink())
    {
        let mut bytes = fs::read(program)?;
        for (old, new) in DOVECOT_PATHS {
            overwrite(&mut bytes, old.as_bytes(), new.as_bytes());
        }
        fs::write(program, bytes)?;
    }
    let links = DOVECOT_PATHS.map(|(old, new)| format!("ln -sfn {}{old} {new}\n", quote(tree)));
    Ok(links.concat() + &launch(tree, &server))
}

fn overwrite(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    for at in 0..bytes.len() {
        if bytes[at] == old[0] && bytes[at..].starts_with(old) {
            bytes[at..at + old.len()].copy_from_slice(new);
        }
    }
}

fn fetch_from_pypi(name: &str, version: &str, folder: &Path) -> io::Result<String> {
    Ok(format!("{} -m {name}", python_with(name, version, folder)?))
}

/// With `pip --target`, since `venv` is a package of its own that many systems lack.
fn python_with(name: &str, version: &str, folder: &Path) -> io::Result<String> {
    let tree = programs::cache().join("pip");
    let python = match python_with_pip() {
        Some(python) => python,
        None => unpack_pip(&tree)?,
    };
    let python = launch(&tree, &python);
    let pip = format!(
        "export PYTHONPATH={}/usr/lib/python3/dist-packages PIP_ROOT_USER_ACTION=ignore\n\
         {python} -m pip install --quiet --no-warn-conflicts --target {} '{name}~={version}'",
        quote(&tree),
        quote(folder),
    );
    run(Command::new("/bin/sh").args(["-c", &pip]))?;
    Ok(format!("export PYTHONPATH={}\n{python} -s", quote(folder)))
}

/// The interpreter itself: what is on `PATH` may be a version manager's slow shim.
fn python_with_pip() -> Option<PathBuf> {
    let script = "import pip, sys; print(sys.executable, end='')";
    let output = Command::new("python3").args(["-c", script]).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| path.into())
}

/// Gives the interpreter for it, which comes along if the system has none.
fn unpack_pip(tree: &Path) -> io::Result<PathBuf> {
    debian::unpack(&["python3-pip"], tree)?;
    let unpacked = tree.join("usr/bin/python3");
    Ok(if unpacked.exists() {
        unpacked
    } else {
        "/usr/bin/python3".into()
    })
}

/// Shell lines that run `program` with the libraries in `tree`.
fn launch(tree: &Path, program: &Path) -> String {
    let libraries = debian::library_path(tree);
    format!(
        "export LD_LIBRARY_PATH={}\nexec {}",
        quote(libraries.as_ref()),
        quote(program)
    )
}

fn quote(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}
