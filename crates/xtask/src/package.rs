//! Orga's own Debian package, built with plain `dpkg-deb`.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{debian, output_of, root, run, units};

/// Besides each daemon and its client.
const PROGRAMS: &[&str] = &["orga", "orga-mcp", "orga-pdf-text"];

/// Besides each daemon's units: a file or a folder of the source, and where it is installed.
const FILES: &[(&str, &str)] = &[
    ("systemd/orga.target", "usr/lib/systemd/system/orga.target"),
    ("systemd/orga.sysusers", "usr/lib/sysusers.d/orga.conf"),
    ("systemd/orga.tmpfiles", "usr/lib/tmpfiles.d/orga.conf"),
    ("README.md", "usr/share/doc/orga/README.md"),
    ("docs", "usr/share/doc/orga/docs"),
    ("LICENSE-MIT", "usr/share/doc/orga/copyright"),
    ("LICENSE-APACHE", "usr/share/doc/orga/LICENSE-APACHE"),
];

/// The templates in `debian/`, and their modes.
const CONTROL_FILES: &[(&str, u32)] = &[
    ("control", 0o644),
    ("postinst", 0o755),
    ("prerm", 0o755),
    ("postrm", 0o755),
];

/// What can differ from one build of the package to the next.
pub struct Package<'a> {
    /// The folder with the built programs.
    pub programs: &'a Path,
    /// The folder that `orga-manual` has filled.
    pub manual: &'a Path,
    /// The version that dpkg sees.
    pub version: &'a str,
    /// As `dpkg-deb -Z` takes it.
    pub compression: &'a str,
}

impl Package<'_> {
    /// Builds it in `folder`, and gives its path.
    pub fn build(&self, folder: &Path) -> io::Result<PathBuf> {
        let architecture = output_of(Command::new("dpkg").arg("--print-architecture"))?;
        let name = format!("orga_{}_{architecture}", self.version);
        let (tree, archive) = (folder.join(&name), folder.join(name + ".deb"));
        let daemons: Vec<String> = units::daemons()?.into_keys().collect();

        debian::remove(&tree)?;
        self.add_programs(&tree, &daemons)?;
        self.add_manual(&tree.join("usr/share"))?;
        for (source, place) in FILES {
            copy(&root().join(source), &tree.join(place))?;
        }
        for unit in units_of(&daemons) {
            let place = tree.join("usr/lib/systemd/system").join(&unit);
            copy(&units::folder().join(unit), &place)?;
        }
        self.add_control_files(&tree, &daemons, &architecture)?;
        // Whatever the builder's umask is.
        run(Command::new("chmod")
            .args(["-R", "u=rwX,go=rX,g-s"])
            .arg(&tree))?;

        output_of(
            Command::new("dpkg-deb")
                .args(["--root-owner-group", "--build"])
                .arg(format!("-Z{}", self.compression))
                .args([&tree, &archive]),
        )?;
        debian::remove(&tree)?;
        Ok(archive)
    }

    fn add_programs(&self, tree: &Path, daemons: &[String]) -> io::Result<()> {
        let pairs = daemons
            .iter()
            .flat_map(|name| [format!("orga-{name}"), format!("orga-{name}-daemon")]);
        let names = PROGRAMS.iter().map(ToString::to_string).chain(pairs);
        run(Command::new("install")
            .args(["-D", "--strip", "--target-directory"])
            .arg(tree.join("usr/bin"))
            .args(names.map(|name| self.programs.join(name))))
    }

    /// Debian compresses manual pages, and its zsh looks in a folder of its own.
    fn add_manual(&self, share: &Path) -> io::Result<()> {
        copy(self.manual, share)?;
        let zsh = share.join("zsh");
        fs::rename(zsh.join("site-functions"), zsh.join("vendor-completions"))?;
        run(Command::new("gzip").arg("-9nr").arg(share.join("man")))
    }

    fn add_control_files(
        &self,
        tree: &Path,
        daemons: &[String],
        architecture: &str,
    ) -> io::Result<()> {
        let size = output_of(
            Command::new("du")
                .args(["-sk", "--apparent-size"])
                .arg(tree),
        )?;
        // The programs may use any symbol of the C library that they were built with.
        let libc = output_of(Command::new("getconf").arg("GNU_LIBC_VERSION"))?;
        let state: Vec<_> = daemons
            .iter()
            .map(|name| format!("/var/lib/orga-{name}"))
            .collect();
        let values = [
            ("VERSION", self.version),
            ("ARCHITECTURE", architecture),
            ("SIZE", size.split('\t').next().unwrap_or_default()),
            ("LIBC", libc.trim_start_matches("glibc ")),
            ("UNITS", &units_of(daemons).join(" ")),
            ("STATE_FOLDERS", &state.join(" ")),
        ];
        fs::create_dir(tree.join("DEBIAN"))?;
        for (name, mode) in CONTROL_FILES {
            let template = fs::read_to_string(root().join("crates/xtask/debian").join(name))?;
            let path = tree.join("DEBIAN").join(name);
            fs::write(&path, units::fill(template, &values))?;
            fs::set_permissions(path, Permissions::from_mode(*mode))?;
        }
        Ok(())
    }
}

fn units_of(daemons: &[String]) -> Vec<String> {
    let units = |name| ["socket", "service"].map(|kind| format!("orga-{name}.{kind}"));
    daemons.iter().flat_map(units).collect()
}

fn copy(source: &Path, place: &Path) -> io::Result<()> {
    fs::create_dir_all(place.parent().unwrap_or(place))?;
    run(Command::new("cp").arg("-RT").args([source, place]))
}
