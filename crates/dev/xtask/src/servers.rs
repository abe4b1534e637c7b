//! Fills the cache with the servers that have many programs, which the testbed starts one by one.
//!
//! They cannot be installed side by side: Cyrus and Courier would each remove Dovecot.

use std::{fs, io};

use crate::{debian, programs, setup};

/// A server's name in the testbed, and its Debian packages.
#[derive(Clone, Copy)]
pub struct Server(&'static str, &'static str);

pub const CYRUS: Server = Server(
    "cyrus",
    "cyrus-common cyrus-imapd cyrus-caldav sasl2-bin libsasl2-modules libsasl2-modules-db",
);

pub const FOR_LONG_TESTS: [Server; 4] = [
    Server("courier", "courier-imap"),
    Server(
        "sogo",
        "sogo sogo-common gnustep-base-common memcached postgresql",
    ),
    Server(
        "sabre",
        "php-sabre-dav php-sabre-vobject php-cli php-mbstring php-sqlite3 php-xml sqlite3",
    ),
    Server(
        "davical",
        "davical libawl-php libdbd-pg-perl php-cli php-curl php-mbstring postgresql",
    ),
];

impl Server {
    /// Unpacks it unless that was done. Its folder exists only once it is complete.
    pub fn provide(self) -> io::Result<()> {
        let Self(name, packages) = self;
        setup::readable_by_all(|| {
            let _lock = setup::lock()?;
            let tree = programs::tree_of(name);
            if tree.exists() {
                return Ok(());
            }
            eprintln!("Fetching {name} into {}", tree.display());
            let partial = tree.with_extension("partial");
            debian::remove(&partial)?;
            fs::create_dir_all(&partial)?;
            debian::unpack(&Vec::from_iter(packages.split(' ')), &partial)
                .map_err(|error| io::Error::other(format!("cannot fetch {name}: {error}")))?;
            fs::rename(partial, tree)
        })
    }
}
