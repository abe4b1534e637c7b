//! One call of a tool, within the limits on a reply's length and on waiting.

use std::time::Duration;

use orga_api::value::invalid;
use orga_api::wire::Request;
use orga_api::{Code, Kind, Result};
use orga_client::Arguments;
use orga_ipc::{Client, socket_folder};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::pager::{MAX_REPLY, Next, Pager};
use crate::split;
use crate::tools::Callable;

/// The longest `wait`, in seconds. MCP clients commonly give up on a call after a minute.
pub(crate) const MAX_WAIT: u64 = 50;

/// A call in progress. If it is dropped it hangs up, so that the daemon stops too.
pub(crate) struct Call<'a> {
    pub tool: &'a Callable,
    pub pager: &'a Pager,
    pub input_ended: &'a CancellationToken,
}

impl Call<'_> {
    /// The reply, or a page of it, as JSON.
    pub(crate) async fn answer(&self, arguments: Arguments) -> Result<String> {
        let name = &self.tool.name;
        let cursor = arguments.get("cursor").and_then(Value::as_str);
        let next = cursor.and_then(|cursor| self.pager.follow(name, cursor));
        let is_paging = next.is_some();
        let arguments = match next.transpose()? {
            Some(Next::Page(page)) => return Ok(page),
            Some(Next::Call(arguments)) => arguments,
            None => self.checked(arguments)?,
        };

        let is_consuming = self.tool.takes("peek") && arguments.get("peek") != Some(&true.into());
        let (reply, next_call) = match is_consuming {
            true => self.consume(arguments).await?,
            false => self.perform_once(arguments).await?,
        };
        let has_own_cursor = next_call.is_none() || reply.get("next_cursor").is_some();
        // A daemon's cursor outlives this process, so a reply that needs no paging keeps it.
        if !is_paging && has_own_cursor && split::size(&reply) <= MAX_REPLY {
            return Ok(reply.to_string());
        }
        Ok(self.pager.first_page(name, reply, next_call))
    }

    /// Refuses paths, shortens a wait, and forgives what models and MCP clients often get wrong.
    fn checked(&self, mut arguments: Arguments) -> Result<Arguments> {
        // Some clients send null for all that the model left out.
        arguments.retain(|_, value| !value.is_null());
        for parameter in self.tool.parameters() {
            let Some(value) = arguments.get_mut(&parameter.name) else {
                continue;
            };
            if parameter.names_a_file() {
                // Whoever approves an agent's tool calls would see the path, and not the content.
                return Err(invalid("no tool takes a path").within(&parameter.name));
            }
            match value.as_u64() {
                Some(seconds) if parameter.name == "wait" => *value = seconds.min(MAX_WAIT).into(),
                // Models write `"part": 2`.
                Some(number) if parameter.kind == Kind::Text => *value = number.to_string().into(),
                _ => {}
            }
        }
        Ok(arguments)
    }

    /// The reply, and the arguments for the daemon's next page if it has one.
    async fn perform_once(&self, mut arguments: Arguments) -> Result<(Value, Option<Arguments>)> {
        let reply = self.perform(&arguments).await?;
        let next_call = reply.get("next_cursor").map(|cursor| {
            arguments.insert("cursor".into(), cursor.clone());
            arguments
        });
        Ok((reply, next_call))
    }

    /// For an operation that marks the `messages` of its reply as read. It peeks first, and takes
    /// only what fits a page. So no message is lost to a wait that is cancelled, or to a cursor that
    /// is never followed.
    async fn consume(&self, mut arguments: Arguments) -> Result<(Value, Option<Arguments>)> {
        let mut peek = arguments.clone();
        peek.insert("peek".into(), true.into());
        let peeked = self.perform(&peek).await?;
        let waiting = peeked["messages"].as_array().map_or(&[][..], Vec::as_slice);
        if waiting.is_empty() {
            return Ok((peeked, None));
        }
        let mut used = 0;
        let fitting = waiting.iter().take_while(|message| {
            used += split::size(message);
            // A message grows by its reader's name when it is read.
            used <= MAX_REPLY / 2
        });
        let count = fitting.count().max(1);

        arguments.remove("wait");
        let with_limit = |limit: usize| {
            let mut arguments = arguments.clone();
            arguments.insert("limit".into(), limit.into());
            arguments
        };
        let next_call = (count < waiting.len()).then(|| with_limit(waiting.len() - count));
        Ok((self.perform(&with_limit(count)).await?, next_call))
    }

    /// A wait ends with the input: the MCP client is leaving, and would not read what comes later.
    async fn perform(&self, arguments: &Arguments) -> Result<Value> {
        let wait = arguments.get("wait").and_then(Value::as_u64).unwrap_or(0);
        let client = Client::new(&socket_folder(), self.tool.capability);
        let client = client.waiting(Duration::from_secs(wait));
        let request = Request::new(self.tool.definition.about.name, arguments)?;
        tokio::select! {
            reply = client.call_async(&request) => reply,
            () = self.input_ended.cancelled(), if wait > 0 => {
                Err(Code::Unavailable.because("the input has ended, and so has the wait"))
            }
        }
    }
}
