//! `orga-mcp`

fn main() -> std::process::ExitCode {
    orga_mcp::main()
}
