//! `orga-extract`

fn main() -> std::process::ExitCode {
    orga_extract::main()
}
