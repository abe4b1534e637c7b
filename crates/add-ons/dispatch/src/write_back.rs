//! Has results written back. Asking again is safe: the daemons that write see to it that nothing
//! arrives twice.

use jiff::{SignedDuration, Timestamp};
use orga_api::dispatch::deliver::{Delivered, DraftResult, WriteResult};
use orga_api::dispatch::{State, Target};
use orga_api::{Code, Result};
use orga_daemon::Background;
use tokio::time::timeout;

use crate::Router;
use crate::queue::PAUSE;
use crate::store::{Attempt, Delivery};

/// After each failure, in seconds. Then it is given up.
const PAUSES: [i64; 7] = [2, 4, 8, 15, 60, 300, 900];
/// After a refusal that is no failure: a rate limit, or the stop file.
const WAIT_SECONDS: i64 = 5;

pub(crate) async fn work_off(router: &Router, background: &Background<'_>) {
    loop {
        if let Err(error) = deliver_due(router, background).await {
            tracing::error!(%error, "no result can be written back");
        }
        let _ = timeout(PAUSE, router.result_waits.notified()).await;
    }
}

async fn deliver_due(router: &Router, background: &Background<'_>) -> Result<()> {
    while !background.is_stopped()
        && let Some(delivery) = router.store.next_delivery(Timestamp::now())?
    {
        let outcome = deliver(router, &delivery).await;
        if let Err(error) = &outcome {
            tracing::warn!(ticket = %delivery.binding.ticket, %error, "a result was not written back");
        }
        let attempt = judge(
            outcome,
            delivery.failures,
            background.is_stopped(),
            Timestamp::now(),
        );
        router.store.record_attempt(&delivery, &attempt)?;
    }
    Ok(())
}

async fn deliver(router: &Router, delivery: &Delivery) -> Result<Delivered> {
    let (binding, text) = (delivery.binding.clone(), delivery.result.clone());
    if delivery.target != Target::Draft {
        return router
            .deliver
            .ask(&WriteResult {
                binding,
                target: delivery.target,
                text,
            })
            .await;
    }
    let order = orga_text::plain_line(delivery.text.lines().next().unwrap_or_default());
    let subject = format!("Orga: {}", orga_dispatch_rules::excerpt(&order, 70));
    router
        .mail_draft
        .ask(&DraftResult {
            binding,
            subject,
            text,
        })
        .await
}

fn judge(outcome: Result<Delivered>, failures: u32, is_stopped: bool, now: Timestamp) -> Attempt {
    let mut attempt = Attempt {
        state: State::Done,
        failures,
        due: now,
        place: None,
        error: None,
    };
    let error = match outcome {
        Ok(Delivered { place }) => return Attempt { place, ..attempt },
        Err(error) => error,
    };
    let pause = match error.code {
        Code::RateLimited => Some(WAIT_SECONDS),
        Code::Denied if is_stopped => Some(WAIT_SECONDS),
        Code::Unavailable | Code::OutcomeUnknown | Code::AuthFailed => {
            attempt.failures += 1;
            PAUSES.get(failures as usize).copied()
        }
        _ => None,
    };
    Attempt {
        state: if pause.is_some() {
            State::Pending
        } else {
            State::Failed
        },
        due: now + SignedDuration::from_secs(pause.unwrap_or(0)),
        error: Some(error.message),
        ..attempt
    }
}
