//! Orga's thin clients: arguments, then a Unix socket, then one line of JSON.
//!
//! A client is the agent's code, and nothing depends on its honesty. It never has tokio, TLS, a
//! configuration or a secret.

mod command;
mod files;
pub mod help;
mod local;
mod offer;
pub mod pretty;
mod socket;

use std::io::Write;
use std::process::ExitCode;

use orga_api::{Capability, Result, wire};
use orga_terminal::{Page, Progress};
use serde_json::{Map, Value, json};

pub use command::command;
pub use local::mailbox::wait_first;
pub use offer::Offer;
pub use orga_api::{
    calendar, calendar_write, mail_draft, mail_read, mailbox, outbox, write_preview,
};
pub use socket::{call, socket_folder, socket_path};

use command::Invocation;

/// The arguments of an operation, as `--input` and the wire have them.
pub type Arguments = Map<String, Value>;

/// The `main` of a capability's client.
pub fn main(capability: &'static Capability) -> ExitCode {
    let words: Vec<_> = std::env::args_os().collect();
    // Looked for by hand, so that it also holds for a usage error.
    let for_people = words.iter().any(|word| word == "--pretty");
    let invocation = match command::parse(capability, words) {
        Ok(Invocation::Operation(name, arguments))
            if local::mailbox::follows(capability, name, &arguments) =>
        {
            match follow(capability, name, arguments, for_people) {
                Ok(()) => return ExitCode::SUCCESS,
                Err(error) => Err(error),
            }
        }
        invocation => invocation,
    };
    let (text, failure) = if for_people {
        let mut page = Page::suiting(&std::io::stdout());
        let failure = invocation
            .and_then(|asked| as_page(&mut page, capability, asked))
            .err();
        if let Some(error) = &failure {
            pretty::failure(&mut page, error);
        }
        (page.text().to_owned(), failure)
    } else {
        match invocation.and_then(|asked| as_json(capability, asked)) {
            Ok(text) => (text, None),
            Err(error) => (format!("{}\n", wire::failure(&error)), Some(error)),
        }
    };
    let status = failure.map_or(0, |error| error.code.exit_status());
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            eprintln!("orga-{}: cannot print the reply: {error}", capability.name);
            status.max(1).into()
        }
        _ => status.into(),
    }
}

/// Does an operation as its client would: the steps on the caller's side, and the call.
pub fn perform(capability: &Capability, operation: &str, arguments: Arguments) -> Result<Value> {
    match local::steps(capability, operation) {
        Some(steps) => steps(arguments),
        None => call(capability, operation, &arguments),
    }
}

/// Prints one reply after another, for as long as someone reads them.
fn follow(
    capability: &Capability,
    operation: &str,
    arguments: Arguments,
    for_people: bool,
) -> Result<()> {
    let asked = pretty::Asked {
        capability: capability.name,
        operation,
        arguments: &arguments,
    };
    for reply in local::mailbox::follow(arguments.clone()) {
        let text = if for_people {
            let mut page = Page::suiting(&std::io::stdout());
            pretty::reply(&mut page, asked, &reply?);
            page.text().to_owned()
        } else {
            format!("{}\n", reply?)
        };
        if std::io::stdout().write_all(text.as_bytes()).is_err() {
            break;
        }
    }
    Ok(())
}

fn as_json(capability: &Capability, invocation: Invocation) -> Result<String> {
    let reply = match invocation {
        Invocation::Help(text) => return Ok(text),
        Invocation::Capabilities => capabilities(capability),
        Invocation::Operation(name, arguments) => perform(capability, name, arguments)?,
    };
    Ok(format!("{reply}\n"))
}

fn as_page(page: &mut Page, capability: &Capability, invocation: Invocation) -> Result<()> {
    let (operation, arguments, reply) = match invocation {
        Invocation::Help(text) => {
            page.verbatim(text.trim_end());
            return Ok(());
        }
        Invocation::Capabilities => (
            command::CAPABILITIES,
            Arguments::new(),
            capabilities(capability),
        ),
        Invocation::Operation(name, arguments) => {
            let _progress = progress(capability, &arguments);
            (
                name,
                arguments.clone(),
                perform(capability, name, arguments)?,
            )
        }
    };
    let asked = pretty::Asked {
        capability: capability.name,
        operation,
        arguments: &arguments,
    };
    pretty::reply(page, asked, &reply);
    Ok(())
}

/// None while someone may be typing into stdin.
fn progress(capability: &Capability, arguments: &Arguments) -> Option<Progress> {
    let what = if arguments.contains_key("wait") {
        "Waiting for new mail".to_owned()
    } else if arguments.contains_key("output") {
        "Downloading".to_owned()
    } else {
        format!("Waiting for {}", capability.name)
    };
    let may_ask = capability.name == outbox::CAPABILITY.name && !arguments.contains_key("hash");
    (!may_ask && !arguments.values().any(|value| value == "-")).then(|| Progress::start(&what))
}

fn capabilities(capability: &Capability) -> Value {
    let operations = capability.commands().map(|definition| {
        let (summary, parameters) = definition.describe();
        let flags = parameters.into_iter().filter(|one| !one.wire_only);
        json!({
            "name": definition.about.name,
            "writes": definition.about.effect.writes(),
            "owners_only": definition.about.audience == orga_api::Audience::Owners,
            "summary": summary,
            "arguments": flags.map(|one| one.name).collect::<Vec<_>>(),
        })
    });
    json!({
        "ok": true,
        "capability": capability.name,
        "version": orga_api::VERSION,
        "operations": operations.collect::<Vec<_>>(),
        "never": capability.never,
    })
}
