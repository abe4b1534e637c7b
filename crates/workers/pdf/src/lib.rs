//! `orga-pdf-text`: a PDF on stdin, its text on stdout. The mail-read daemon starts it.
//!
//! For each page it writes the text that a reader sees, a NUL, the hidden text, and a NUL.
//!
//! The parser may panic or loop on a stranger's file, so it gets a process of its own. That process
//! never has a secret, a file or a network: it confines itself before it reads a byte, or does not
//! run.

mod canvas;
mod fields;
mod layout;
mod pages;
mod visibility;

use std::error::Error;
use std::io::{Read, Write};
use std::process::ExitCode;

pub use pages::{Text, read};

const MEMORY_BYTES: u64 = 400 << 20;
const PROCESSOR_SECONDS: u64 = 20;

/// The program's `main`.
pub fn main() -> ExitCode {
    match extract() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("orga-pdf-text: {error}");
            ExitCode::FAILURE
        }
    }
}

fn extract() -> Result<(), Box<dyn Error>> {
    orga_sandbox::confine_to_pipes(MEMORY_BYTES, PROCESSOR_SECONDS)?;
    let mut pdf = Vec::new();
    std::io::stdin().read_to_end(&mut pdf)?;
    let pages = read(pdf).ok_or("no page can be read")?;
    let mut output = std::io::stdout().lock();
    for page in pages {
        write!(output, "{}\0{}\0", page.shown, page.hidden)?;
    }
    Ok(output.flush()?)
}
