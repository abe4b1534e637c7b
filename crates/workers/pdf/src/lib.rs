//! `orga-pdf-text`: a PDF on stdin, its text on stdout. The mail-read daemon starts it.
//!
//! The parser panics and loops on some files, so it gets a process of its own. That process never
//! has a secret, a file or a network: it confines itself before it reads a byte, or does not run.

mod text;

use std::error::Error;
use std::io::{Read, Write};
use std::process::ExitCode;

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
    let mut document = pdf_extract::Document::load_mem(&pdf)?;
    if document.is_encrypted() {
        // Many are encrypted only to forbid printing, and open without a password.
        document.decrypt("")?;
    }
    let text = text::of(document).ok_or("no page can be read")?;
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}
