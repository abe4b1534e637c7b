//! Prints what is shown and what is hidden in office files: `cargo run --example office FILE…`.

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        println!("==== {path}");
        match orga_office::read(&std::fs::read(path)?, 16 << 20) {
            None => println!("no office file"),
            Some(Err(refusal)) => println!("{refusal}"),
            Some(Ok(text)) => {
                let end = if text.is_truncated { "[truncated]" } else { "" };
                println!("{}{end}\n---- hidden\n{}", text.shown, text.hidden);
            }
        }
    }
    Ok(())
}
