//! `orga-pdf-text`

fn main() -> std::process::ExitCode {
    orga_pdf::main()
}
