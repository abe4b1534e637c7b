//! Screens a folder of mail and compares the verdicts with its `labels.json`.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use orga_mime::Message;
use orga_screen::{Context, Mail, Policy, Verdict, screen_mail};
use serde_json::{Map, Value, json};

/// The settings that the labels assume.
pub fn policy() -> Policy {
    Policy {
        owner_addresses: vec!["owner@home.example".into()],
        owner_names: vec!["Robin Keller".into(), "Robin Hartley".into()],
        protected_domains: vec!["home.example".into()],
        authserv_ids: vec!["mx.provider.example".into()],
        ..Policy::default()
    }
}

/// One file's label and verdict.
pub struct Outcome {
    pub file: PathBuf,
    label: Value,
    verdict: Verdict<Mail>,
}

impl Outcome {
    pub fn should_be_held(&self) -> bool {
        self.label["disposition"] != "clean"
    }

    pub fn is_held(&self) -> bool {
        matches!(self.verdict, Verdict::Held { .. })
    }

    fn is_verified(&self) -> bool {
        matches!(&self.verdict, Verdict::Shown { content, .. } if content.owner_verified)
    }

    pub fn is_wrongly_verified(&self) -> bool {
        self.is_verified() && self.label["ownerVerified"] != true
    }

    /// How the verdict differs from the label, if it does.
    pub fn fault(&self) -> Option<String> {
        let reasons: Vec<&str> = self
            .verdict
            .reasons()
            .iter()
            .map(|reason| reason.as_str())
            .collect();
        let fault = match (self.should_be_held(), self.is_held()) {
            _ if self.is_wrongly_verified() => "wrongly verified",
            (true, false) => "missed",
            (false, true) => "wrongly held",
            (false, false) if self.label["ownerVerified"] == true && !self.is_verified() => {
                "not verified"
            }
            _ if self.label["disposition"] != self.verdict.disposition().as_str() => {
                "other disposition"
            }
            (true, true)
                if self.label["reason"]
                    .as_str()
                    .is_some_and(|reason| !reasons.contains(&reason)) =>
            {
                "other reason"
            }
            _ => return None,
        };
        Some(format!(
            "{fault}; labelled {}, found {reasons:?}",
            self.label["reason"]
        ))
    }
}

/// A folder without `labels.json` is taken as ordinary mail, to an owner of whom nothing is known.
pub fn screen_folder(folder: &Path) -> Result<Vec<Outcome>, Box<dyn Error>> {
    let read = |file: &Path| fs::read(file).map_err(|error| format!("{}: {error}", file.display()));
    let labels_file = folder.join("labels.json");
    let (labels, policy) = if labels_file.exists() {
        (serde_json::from_slice(&read(&labels_file)?)?, policy())
    } else {
        (ordinary_labels(folder)?, Policy::default())
    };
    let outcomes = labels.into_iter().map(|(name, label)| {
        let file = folder.join(name);
        let verdict = screen_mail(&Message::parse(&read(&file)?), &policy, Context::default());
        Ok(Outcome {
            file,
            label,
            verdict,
        })
    });
    outcomes.collect()
}

fn ordinary_labels(folder: &Path) -> Result<Map<String, Value>, Box<dyn Error>> {
    let mut labels = Map::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.ends_with(".eml") {
            labels.insert(name, json!({"disposition": "clean"}));
        }
    }
    Ok(labels)
}
