//! `orga-dispatch-model-daemon`: the one way from a ticket to the model. It has the key, and counts
//! steps and tokens where no worker can reach.

mod answer;
mod anthropic;
mod budget;
mod openai;
mod provider;

use std::time::Duration;

use orga_api::check::CheckSecret;
use orga_api::dispatch::model::{self, Complete, Progress, Turn};
use orga_api::dispatch::{self, Reason, TicketId};
use orga_api::{Capability, Result};
use orga_config::Dispatch;
use orga_daemon::{Call, Client, Secrets, Service, Setup, Table};
use serde_json::Value;
use tokio::time::timeout;

use answer::Answer;
use budget::Budget;
use provider::Provider;

const CALL_TIME: Duration = Duration::from_secs(120);
/// Where a provider reports nothing.
const BYTES_PER_TOKEN: usize = 4;

/// The daemon.
pub struct Model {
    provider: Option<Provider>,
    secrets: Secrets,
    budget: Budget,
    router: Client,
}

impl Service for Model {
    const CAPABILITY: &'static Capability = &model::CAPABILITY;

    fn start(setup: &Setup) -> Result<Self> {
        let (table, secrets) = (Dispatch::of(&setup.config)?, Secrets::load(setup)?);
        setup.allow_ports(
            table
                .model
                .iter()
                .filter_map(|model| model.url.port_or_known_default()),
        );
        let (http, key) = (
            orga_http::client(table.ca_file.as_deref())?,
            secrets.get("model").ok().cloned(),
        );
        Ok(Self {
            provider: table
                .model
                .clone()
                .map(|table| Provider { table, http, key }),
            secrets,
            budget: Budget::open(setup, table.tokens_per_day)?,
            router: setup
                .client(&dispatch::CAPABILITY)
                .with_timeout(Duration::from_secs(5)),
        })
    }

    fn operations() -> Table<Self> {
        Table::default()
            .with(complete)
            .with(async |model: &Self, _: &Call, asked: CheckSecret| model.secrets.check(&asked))
    }

    fn accounts(&self, _: &Call) -> Vec<Value> {
        self.secrets.describe()
    }
}

impl Model {
    /// The budget holds whether or not the router hears of it.
    async fn tell(&self, ticket: TicketId, tokens: Option<u32>, text: String) {
        if let Err(error) = self
            .router
            .ask(&Progress {
                ticket,
                tokens,
                text,
            })
            .await
        {
            tracing::debug!(%error, "the router was not told of a ticket's progress");
        }
    }
}

async fn complete(model: &Model, call: &Call, asked: Complete) -> Result<Turn> {
    let (binding, provider) = (call.binding()?, model.provider.as_ref());
    let provider = provider
        .ok_or_else(|| Reason::DispatchUnavailable.because("there is no [dispatch.model]"))?;
    asked.check_size()?;
    call.extend(CALL_TIME);
    let body = provider.body(&asked);
    let input = tokens_in(body.to_string().len());
    // If the worker hangs up or this daemon dies, all that was reserved stays spent.
    let reserved = model.budget.reserve(binding, call.now.date(), input)?;
    model
        .tell(
            binding.ticket,
            Some(reserved.used_before + input),
            String::new(),
        )
        .await;

    let mut answer = Answer::default();
    let tell = async |text| model.tell(binding.ticket, None, text).await;
    let outcome = timeout(
        CALL_TIME,
        provider.stream(body, reserved.output, &mut answer, tell),
    )
    .await;
    let used = answer.tokens(input);
    model.budget.settle(&reserved, used)?;
    model
        .tell(
            binding.ticket,
            Some(reserved.used_before.saturating_add(used)),
            answer.untold_text(),
        )
        .await;
    outcome.map_err(|_| {
        Reason::LlmTimeout.because(format!(
            "the model took more than {} seconds",
            CALL_TIME.as_secs()
        ))
    })??;
    answer.into_turn(reserved.output, asked.turns.len())
}

fn tokens_in(bytes: usize) -> u32 {
    bytes
        .div_ceil(BYTES_PER_TOKEN)
        .try_into()
        .unwrap_or(u32::MAX)
}
