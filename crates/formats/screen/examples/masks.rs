//! Measures how one-time codes are hidden, on folders of `.eml` files that are taken as just arrived.
//!
//! A folder's `manifest.json` gives the code of each sign-in mail: `{"a.eml": {"code": "482913"}}`.
//! Every other mail counts as ordinary.
//!
//! `cargo run -p orga-screen --example masks -- FOLDER…`

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use orga_mime::Message;
use orga_screen::{Context, Mail, Policy, screen_mail};
use serde_json::Value;

fn main() -> Result<(), Box<dyn Error>> {
    let folders: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    if folders.is_empty() {
        return Err("name one or more folders of .eml files".into());
    }
    folders.iter().try_for_each(|folder| measure(folder))
}

fn measure(folder: &Path) -> Result<(), Box<dyn Error>> {
    let manifest = match folder.join("manifest.json") {
        path if path.exists() => serde_json::from_slice(&fs::read(path)?)?,
        _ => Value::Null,
    };
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| name.ends_with(".eml"));
    names.sort();

    let (mut sign_in, mut held, mut leaked, mut ordinary, mut masked) = (0, 0, 0, 0, 0);
    for name in names {
        let mail = shown(&fs::read(folder.join(&name))?);
        if let Some(code) = manifest[&name]["code"].as_str() {
            sign_in += 1;
            held += u32::from(mail.is_none());
            if mail.is_some_and(|mail| shows(&mail, code)) {
                leaked += 1;
                println!("{name}: shows {code}");
            }
        } else {
            ordinary += 1;
            if let Some(mail) = mail.filter(|mail| !mail.codes.is_empty()) {
                masked += 1;
                println!("{name}: masks {:?}", mail.codes);
            }
        }
    }
    let print_rate = |what: &str, count: u32, of: u32| {
        if of > 0 {
            let percent = 100.0 * f64::from(count) / f64::from(of);
            println!(
                "{}: {what}: {count} of {of} ({percent:.1}%)",
                folder.display()
            );
        }
    };
    print_rate("sign-in mail held", held, sign_in);
    print_rate(
        "codes hidden, by a hold or a mask",
        sign_in - leaked,
        sign_in,
    );
    print_rate("ordinary mail with a mask", masked, ordinary);
    Ok(())
}

fn shown(raw: &[u8]) -> Option<Mail> {
    let context = Context {
        is_recent: true,
        ..Context::default()
    };
    screen_mail(&Message::parse(raw), &Policy::default(), context).shown()
}

/// Whether the code can be read, in whatever groups.
fn shows(mail: &Mail, code: &str) -> bool {
    let bare = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
    [&mail.subject, &mail.text]
        .into_iter()
        .any(|text| bare(text).contains(&bare(code)))
}
