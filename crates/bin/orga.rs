//! `orga`

fn main() -> std::process::ExitCode {
    orga_operator::main()
}
