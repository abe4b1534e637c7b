//! A ticket's one pull request: blobs, a tree, a commit, a new branch, and a draft.

use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use orga_api::dispatch::PULL_REQUEST;
use orga_api::dispatch::deliver::{Delivered, FileChange, MAX_CHANGED_BYTES, OpenPullRequest};
use orga_api::value::{check_line, invalid, size_in_words};
use orga_api::{Code, Result};
use orga_daemon::{Call, outside_mandate};
use orga_dispatch_rules::{check_path, defuse_text, excerpt, has_secret};
use serde_json::{Value, json};

use crate::github::{Repository, markdown, sha};
use crate::{DELIVERY_TIME, Deliver};

const PREFIX: &str = "orga/";
/// Before a pull request whose answer was lost is looked for.
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(10)];

pub(crate) async fn open(
    daemon: &Deliver,
    call: &Call,
    asked: OpenPullRequest,
) -> Result<Delivered> {
    let binding = call.binding()?;
    if !binding.mandate.has(PULL_REQUEST) {
        return Err(outside_mandate(PULL_REQUEST));
    }
    call.extend(DELIVERY_TIME);
    let entry = daemon.ledger.entry(binding.ticket, PULL_REQUEST)?;
    if entry.in_doubt.is_some() {
        return Err(Code::Denied
            .because("a ticket gets one branch and one pull request, and this has had its own"));
    }
    let asked = call
        .compute(move || check(&asked).map(|()| asked))
        .await??;
    let (branch, title) = (branch_name(&asked.branch)?, defuse_text(asked.title.trim()));
    let base = daemon
        .checkouts
        .borrow()
        .get(&binding.ticket)
        .map(|checkout| checkout.commit.clone());
    let base = base.ok_or_else(|| invalid("the repository was not fetched"))?;
    let (repository, permit) = (
        Repository::of(daemon, &binding.mandate)?,
        call.permit_write()?,
    );

    let commit = commit(&repository, &base, &title, &asked.changes).await?;
    let created = repository.post(
        "git/refs",
        json!({"ref": format!("refs/heads/{branch}"), "sha": commit}),
    );
    entry
        .attempt(&permit, created)
        .await
        .map_err(|error| match error.leads.get("status") {
            Some(status) if status == "422" => Code::Conflict
                .because("that branch exists")
                .hint("Take another name."),
            _ => error,
        })?;
    let body = markdown(&asked.body);
    let pull = json!({"title": title, "body": body, "head": branch, "base": repository.default_branch, "draft": true});
    let pull = propose(&repository, &branch, pull).await;
    let pull = pull.map_err(|error| {
        error.within(format!(
            "the branch {branch} was made, but for its pull request"
        ))
    })?;
    entry.finish(pull["html_url"].as_str().map(str::to_owned))
}

/// GitHub takes only one pull request for a branch, so trying again cannot make two.
async fn propose(repository: &Repository<'_>, branch: &str, pull: Value) -> Result<Value> {
    let mut of_branch = repository.url("pulls");
    (of_branch.query_pairs_mut()).append_pair("head", &format!("{}:{branch}", repository.owner));
    for pause in PAUSES {
        match repository.post("pulls", pull.clone()).await {
            Err(error) if [Code::OutcomeUnknown, Code::Unavailable].contains(&error.code) => {}
            outcome => return outcome,
        }
        tokio::time::sleep(pause).await;
        if let Ok(Value::Array(pulls)) = repository.get(of_branch.clone()).await
            && let Some(found) = pulls.into_iter().find(|one| one["head"]["ref"] == branch)
        {
            return Ok(found);
        }
    }
    repository.post("pulls", pull).await
}

/// A file in the place of a folder would remove all that is in it, even what no ticket may see.
async fn check_folders(
    repository: &Repository<'_>,
    tree: &str,
    changes: &[FileChange],
) -> Result<()> {
    let mut url = repository.url(&format!("git/trees/{tree}"));
    url.set_query(Some("recursive=1"));
    let listing = match repository.get(url).await {
        // This is how GitHub lists an empty tree.
        Err(error)
            if error
                .leads
                .get("status")
                .is_some_and(|status| status == "404") =>
        {
            return Ok(());
        }
        listing => listing?,
    };
    if listing["truncated"] == true {
        return Err(Code::TooLarge.because("the repository has more files than GitHub lists"));
    }
    let paths = (listing["tree"].as_array().into_iter().flatten())
        .filter_map(|entry| entry["path"].as_str());
    for kept in paths.filter(|path| check_path(path).is_err()) {
        let is_above = |change: &&FileChange| Path::new(kept).starts_with(&change.path);
        if let Some(change) = changes.iter().find(is_above) {
            let folder = excerpt(&change.path, 200);
            return Err(Code::Denied.because(format!(
                "{folder} is a folder with something in it that no ticket may use"
            )));
        }
    }
    Ok(())
}

fn check(asked: &OpenPullRequest) -> Result<()> {
    check_line(&asked.title, 250).map_err(|error| error.within("title"))?;
    let secret =
        |place: &str| Code::Denied.because(format!("{place} has something shaped like a secret"));
    if [&asked.branch, &asked.title, &asked.body]
        .iter()
        .any(|text| has_secret(text))
    {
        return Err(secret("its branch, title or body"));
    }
    if asked.changes.is_empty() {
        return Err(invalid("no file was changed"));
    }
    let mut size = 0;
    for FileChange { path, data, .. } in asked.changes.iter() {
        let data = data.as_ref().map_or(&[][..], |data| &data.0);
        size += data.len();
        match check_path(path).map_err(|error| error.within(excerpt(path, 200)))? {
            shortest if shortest != *path || path.is_empty() => {
                return Err(invalid("a path is not in its shortest form"));
            }
            _ if has_secret(path) || has_secret(&String::from_utf8_lossy(data)) => {
                return Err(secret(&excerpt(path, 200)));
            }
            _ if size > MAX_CHANGED_BYTES => {
                return Err(Code::TooLarge.because(format!(
                    "the changed files have more than {}",
                    size_in_words(MAX_CHANGED_BYTES)
                )));
            }
            _ => {}
        }
    }
    Ok(())
}

fn branch_name(asked: &str) -> Result<String> {
    let name = asked.strip_prefix(PREFIX).unwrap_or(asked);
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
            && !(part.contains("..") || part.ends_with('.') || part.ends_with(".lock"))
    };
    match name.len() <= 100 && name.split('/').all(is_part) {
        true => Ok(format!("{PREFIX}{name}")),
        false => Err(invalid(
            "branch: expected a name such as fix-typo, of up to 100 letters, digits, `-`, `_`, `.` and `/`",
        )),
    }
}

/// Nobody sees these objects until a branch leads to them.
async fn commit(
    repository: &Repository<'_>,
    base: &str,
    message: &str,
    changes: &[FileChange],
) -> Result<String> {
    let base_tree = sha(&repository
        .get(repository.url(&format!("git/commits/{base}")))
        .await?["tree"])?;
    check_folders(repository, &base_tree, changes).await?;
    let mut tree = Vec::new();
    for change in changes {
        let blob = match &change.data {
            Some(data) => {
                let blob =
                    json!({"content": BASE64_STANDARD.encode(&data.0), "encoding": "base64"});
                Some(sha(&repository.post("git/blobs", blob).await?)?)
            }
            None => None,
        };
        let mode = if change.is_executable {
            "100755"
        } else {
            "100644"
        };
        tree.push(json!({"path": change.path, "mode": mode, "type": "blob", "sha": blob}));
    }
    // Without `base_tree`, every other file would be deleted.
    let tree = sha(&repository
        .post("git/trees", json!({"base_tree": base_tree, "tree": tree}))
        .await?)?;
    sha(&repository
        .post(
            "git/commits",
            json!({"message": message, "tree": tree, "parents": [base]}),
        )
        .await?)
}
