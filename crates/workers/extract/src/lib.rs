//! `orga-extract`: an attachment on stdin, its text or its files on stdout. The mail-read daemon
//! starts it, and `orga-extract-protocol` has what the two say.
//!
//! A parser may panic or loop on a stranger's file, so it gets a process of its own. That process
//! never has a secret, a file or a network: it confines itself before it reads a byte, or does not
//! run.

mod archive;
mod document;
mod mapi;
mod rtf;
mod signed;
mod tnef;
mod walk;

use std::error::Error;
use std::io::{Read, Write};
use std::process::ExitCode;

use orga_extract_protocol::{GREETING, MAX_MEMORY, MAX_SECONDS, Request};

pub use signed::content as signed_content;

/// The program's `main`.
pub fn main() -> ExitCode {
    match extract() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("orga-extract: {error}");
            ExitCode::FAILURE
        }
    }
}

fn extract() -> Result<(), Box<dyn Error>> {
    orga_sandbox::confine_to_pipes(MAX_MEMORY as u64, MAX_SECONDS)?;
    let mut output = std::io::stdout().lock();
    output.write_all(GREETING)?;
    output.flush()?;

    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    let (request, file): (Request, _) = postcard::take_from_bytes(&input)?;
    input.drain(..input.len() - file.len());
    input.shrink_to_fit();
    walk::answer(&request, input, output)
}
