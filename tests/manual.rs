//! The manual keeps its word.

use std::path::{Path, PathBuf};
use std::process::Command;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = docs.chain([root().join("README.md")]);
    paths
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

/// The contents of each fenced block of a language.
pub fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn each_test_that_the_threat_model_names_exists() {
    let page = std::fs::read_to_string(root().join("docs/threat-model.md")).unwrap();
    let cells = page
        .lines()
        .filter_map(|row| row.strip_suffix("` |")?.rsplit_once("| `"));
    let names: Vec<_> = cells.flat_map(|(_, cell)| cell.split("`, `")).collect();
    assert!(names.len() > 30);

    for name in names {
        let mut grep = Command::new("grep");
        grep.current_dir(root())
            .args(["-rqF", &format!("fn {name}("), "tests", "crates"]);
        assert!(grep.status().unwrap().success(), "there is no test {name}");
    }
}

#[test]
fn each_link_leads_to_a_file() {
    for (path, page) in pages() {
        let targets = page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(
                path.parent().unwrap().join(target).exists(),
                "{} links to {target}",
                path.display()
            );
        }
    }
}

#[test]
fn each_configuration_is_valid() {
    let pages = pages();
    let examples: Vec<_> = pages
        .iter()
        .flat_map(|(_, page)| blocks(page, "toml"))
        .collect();
    assert!(!examples.is_empty());
    for example in examples {
        orga_config::Config::parse(example).unwrap();
    }
}
