//! Where log records go, and which never do.

use std::os::fd::AsFd;

use tracing::Level;
use tracing_subscriber::filter::{FilterExt, Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{Layer, Registry};

use crate::AUDIT_TARGET;

// async-imap logs the LOGIN line and whole mails through `log`, so that crate is compiled out.
const _: () = assert!(log::STATIC_MAX_LEVEL as usize == log::LevelFilter::Off as usize);

/// Sends records to journald if systemd connected stderr to it, and else to stderr.
pub(crate) fn init() {
    let asked = std::env::var("RUST_LOG")
        .ok()
        .filter(|text| !text.is_empty());
    let levels = asked.and_then(|text| text.parse::<Targets>().ok());
    let levels = levels
        .unwrap_or_else(|| Targets::new().with_default(Level::INFO))
        .with_target(AUDIT_TARGET, Level::INFO);
    // Only our own records are known to hold no secret and no content, whatever the level.
    let only_ours = filter_fn(|record| record.target().starts_with("orga"));

    let journal = is_journal()
        .then(tracing_journald::layer)
        .and_then(Result::ok);
    let sink: Box<dyn Layer<Registry> + Send + Sync> = match journal {
        Some(journal) => journal.with_field_prefix(Some("ORGA".into())).boxed(),
        None => tracing_subscriber::fmt::layer()
            .with_writer(std::io::stderr)
            .boxed(),
    };
    Registry::default()
        .with(sink.with_filter(only_ours.and(levels)))
        .init();

    // A panic's message can quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string);
        tracing::error!(place, "panic");
    }));
}

/// `JOURNAL_STREAM` is inherited, so it counts only if it names this process's own stderr.
fn is_journal() -> bool {
    nix::sys::stat::fstat(std::io::stderr().as_fd()).is_ok_and(|stderr| {
        std::env::var("JOURNAL_STREAM") == Ok(format!("{}:{}", stderr.st_dev, stderr.st_ino))
    })
}
