//! Work that can take long runs on other threads, so that the main one stays free for all callers.

use orga_api::{Code, Error, KIB, Result};

/// A request that is longer than this is parsed off the main thread.
pub(crate) const LARGE_REQUEST: usize = 256 * KIB;

/// glibc keeps what a thread has freed for that thread alone, so large work would leave its peak
/// behind in every thread that ever did some. This allocator shares it, and gives it back.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pub(crate) async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|_| panicked())
}

/// As [`run`], but small work is not worth a thread, and runs right here.
pub(crate) async fn run_if<T: Send + 'static>(
    is_large: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    if is_large {
        run(work).await
    } else {
        Ok(work())
    }
}

pub(crate) fn panicked() -> Error {
    Code::Internal
        .because("the daemon ran into a bug")
        .hint("Its log says where. Please report that.")
}
