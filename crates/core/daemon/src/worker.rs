//! The threads for work that can take long, so that the main thread stays free for all callers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, mpsc};

use orga_api::{Code, Error, Result};
use tokio::sync::oneshot;

type Job = Box<dyn FnOnce() + Send>;

/// glibc keeps what a thread has freed for that thread's later use. Spread over many threads,
/// heavy work would leave its peak behind in each. It starts at its first job, which is after the
/// daemon has confined itself.
static HEAVY_THREAD: LazyLock<mpsc::Sender<Job>> = LazyLock::new(|| {
    let (sender, jobs) = mpsc::channel::<Job>();
    std::thread::spawn(|| jobs.into_iter().for_each(|job| job()));
    sender
});

/// How much memory a piece of work takes.
#[derive(Clone, Copy)]
pub(crate) enum Weight {
    Light,
    Heavy,
}

/// Runs `work` on another thread. If this future is dropped before it has begun, it never does.
pub(crate) async fn run<T: Send + 'static>(
    weight: Weight,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let (done, outcome) = oneshot::channel();
    let job = move || {
        if !done.is_closed() {
            let _ = done.send(catch_unwind(AssertUnwindSafe(work)));
        }
    };
    match weight {
        Weight::Light => drop(tokio::task::spawn_blocking(job)),
        Weight::Heavy => drop(HEAVY_THREAD.send(Box::new(job))),
    }
    outcome.await.ok().and_then(Result::ok).ok_or_else(panicked)
}

/// As [`run`], but work without a weight is too small for that, and runs right here.
pub(crate) async fn run_if<T: Send + 'static>(
    weight: Option<Weight>,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    match weight {
        Some(weight) => run(weight, work).await,
        None => Ok(work()),
    }
}

pub(crate) fn panicked() -> Error {
    Code::Internal
        .because("the daemon ran into a bug")
        .hint("Its log says where. Please report that.")
}
