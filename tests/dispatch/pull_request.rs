//! A ticket's copy of its repository, and its one pull request.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::driver::*;
use super::events::comment;
use super::services::*;
use super::*;

const FILES: &[(&str, &str)] = &[
    (".env", "KEY=Aardvark\n"),
    (".github/ci.yml", "on: push\n"),
    (".gitignore", "*.log\nbuild/\n"),
    ("README", "2025\n"),
    ("app/.env.example", "KEY=\n"),
    ("app/main", "main\n"),
    ("kept.log", "old\n"),
    ("link", "->README"),
    ("old/page", "old\n"),
    ("plain", "plain\n"),
    ("run", "#!/bin/sh\necho ran\n"),
];

fn serve(desk: &mut Desk) -> Services {
    let github = Services::start();
    github.commit(FILES);
    github.serve(desk);
    desk.start(&[]);
    github
}

fn started() -> (Driver, Services) {
    let mut driver = Driver::new(github_policy(
        json!({"allow": ["files", "shell", "pull-request"]}),
    ));
    let github = serve(&mut driver.desk);
    (driver, github)
}

/// Gives the ticket's id.
fn order(desk: &Desk) -> String {
    let id = list(&desk.tickets()).len() as u64;
    assert_eq!(
        desk.post_github("issue_comment", &comment(id, "@orga-bot mend it")),
        202
    );
    desk.newest()
}

#[track_caller]
fn run(driver: &Driver, calls: impl IntoIterator<Item = Call>) -> Vec<Value> {
    driver.plan(calls);
    driver.results_of(&order(&driver.desk))
}

fn propose(branch: &str) -> Call {
    (
        "create_pr",
        json!({"branch": branch, "title": "Mend the year", "body": "For @alice."}),
    )
}

fn branches(github: &Services) -> String {
    github.git("branch --format=%(refname:short)")
}

#[test]
fn the_folder_holds_the_repository_but_for_what_is_protected() {
    let (driver, github) = started();

    let results = run(
        &driver,
        [sh("find . ! -type d | sort | xargs; ./run; cat link")],
    );

    assert_eq!(
        results[0]["output"],
        "./.gitignore ./README ./app/main ./kept.log ./link ./old/page ./plain ./run\nran\n2025\n"
    );
    let downloads = github.seen("GET /codeload/");
    assert_eq!(
        (downloads.len(), downloads[0].header("Authorization")),
        (1, None)
    );
}

#[test]
fn a_ticket_without_a_folder_fetches_nothing() {
    for allow in [json!([]), json!(["calendar.free"])] {
        let mut desk = Desk::new(
            [github_policy(json!({"allow": allow}))],
            calling([propose("a")]),
        );
        let github = serve(&mut desk);
        desk.world.start("calendar");

        assert_eq!(desk.ended(&order(&desk))["state"], "done");

        assert_eq!(
            (codes(&desk.results()), github.seen("").len()),
            (vec!["denied"], 0)
        );
    }
}

#[test]
fn a_repository_that_cannot_be_fetched_fails_its_ticket_before_the_model_is_asked() {
    let (driver, github) = started();
    for (request, answer) in [
        ("GET /repos/acme/site/git/ref/", http(404, &[], "{}")),
        (
            "GET /repos/acme/site/tarball/",
            http(302, &["Location: file:///archive"], ""),
        ),
        ("GET /codeload/", http(200, &[], "No archive.")),
        ("GET /codeload/", http(200, &[], "")),
    ] {
        github.next(request, Fate::Answered(answer));

        let ticket = driver.desk.ended(&order(&driver.desk));

        assert_eq!(ticket["reason"], "dispatch-unavailable");
        assert!(
            text(&ticket["cause"]).starts_with("the repository cannot be fetched"),
            "{ticket}"
        );
    }
    assert!(driver.desk.model.asked().is_empty());
}

#[test]
fn nothing_is_proposed_if_the_protected_paths_cannot_all_be_listed() {
    let (driver, github) = started();
    let listing = http(200, &[], r#"{"tree": [], "truncated": true}"#);
    github.next("GET /repos/acme/site/git/trees/", Fate::Answered(listing));

    let results = run(&driver, [write("README", "2026\n"), propose("year")]);

    assert_eq!(codes(&results), ["ok", "too_large"]);
    assert_eq!(branches(&github), "main");
}

#[test]
fn one_draft_has_exactly_the_folders_changes() {
    let (driver, github) = started();
    let change = r"rm -r old; echo new >old; chmod +x plain; echo new >kept.log; printf '\377\0' >app/binary; touch run; mkdir build; touch build/a a.log; mktemp";

    let results = run(
        &driver,
        [
            propose("early"),
            write("README", "2026\n"),
            sh(change),
            propose("mend/year"),
            propose("second"),
        ],
    );

    assert_eq!(
        codes(&results),
        ["invalid_request", "ok", "ok", "ok", "denied"]
    );
    assert_eq!(results[3]["url"], "https://github.example/pull");
    assert_eq!(branches(&github), "main\norga/mend/year");
    assert_eq!(
        github.git("diff --no-renames --name-status main orga/mend/year"),
        "M\tREADME\nA\tapp/binary\nM\tkept.log\nA\told\nD\told/page\nM\tplain"
    );
    assert_eq!(github.git("show orga/mend/year:README"), "2026");
    assert_eq!(github.git("cat-file -s orga/mend/year:app/binary"), "2");
    assert!(
        github
            .git("ls-tree orga/mend/year plain")
            .starts_with("100755")
    );
    assert_eq!(
        github.git("log --format=%s orga/mend/year"),
        "Mend the year\nFirst"
    );
    assert_eq!(
        github.made(PULL),
        [
            json!({"title": "Mend the year", "body": "For @\u{200b}alice.", "head": "orga/mend/year", "base": "main", "draft": true})
        ]
    );
}

#[test]
fn what_the_shell_wrote_is_held_to_the_same_rules() {
    let ((driver, github), token) = (started(), token());
    for change in [
        "mkdir .github; echo x >.github/ci.yml",
        "echo x >app/.ENV.local",
        "git init -q",
        "ln -s .github/ci.yml new",
        "rm -r app; echo x >app",
        &format!("echo {token} >README"),
    ] {
        let results = run(
            &driver,
            [sh(format!("echo x >plain; {change}")), propose("a")],
        );

        assert_eq!(codes(&results), ["ok", "denied"], "{change}");
    }
    assert!(github.seen("POST").is_empty());
}

#[test]
fn a_branch_is_new_and_under_orga() {
    let (driver, github) = started();
    github.git("branch orga/taken");
    let names = ["../main", "a b", "", "taken", "orga/main"];

    let results = run(
        &driver,
        [write("a", "a")].into_iter().chain(names.map(propose)),
    );

    assert_eq!(
        codes(&results[1..]),
        [
            "invalid_request",
            "invalid_request",
            "invalid_request",
            "conflict",
            "ok"
        ]
    );
    assert_eq!(
        github.git("branch --contains orga/main --format=%(refname:short)"),
        "orga/main"
    );
}

#[test]
fn a_pause_a_failure_and_a_lost_answer_still_make_one_pull_request() {
    let (driver, github) = started();
    let pause = |status| Fate::Answered(http(status, &["Retry-After: 1"], "{}"));
    github.next("GET /repos/acme/site/tarball/", pause(429));
    github.next("POST /repos/acme/site/git/blobs", pause(403));
    for (number, fate) in [
        pause(403),
        Fate::Answered(http(502, &[], "")),
        Fate::AnswerLost,
    ]
    .into_iter()
    .enumerate()
    {
        github.next(PULL, fate);
        let branch = format!("orga/{number}");

        let results = run(&driver, [write("a", "a"), propose(&branch)]);

        assert_eq!(codes(&results), ["ok", "ok"]);
        assert_eq!(each(&github.made(PULL).into(), "head")[number..], [branch]);
    }
}

#[test]
fn a_worker_that_lies_gets_no_further() {
    let gate = Gate::default();
    let held = gate.clone();
    let mut desk = Desk::new(
        [github_policy(json!({"allow": ["pull-request"]}))],
        move |_| {
            held.pass();
            Move::Say("Done.".into())
        },
    );
    let (github, token) = (serve(&mut desk), token());
    let id = order(&desk);
    gate.await_arrival();
    let binding = json!({"ticket": id, "mandate": desk.show(&id)["mandate"]});
    let mut worker = desk.world.connect("dispatch-deliver");
    worker.request("bind", binding.clone()).ok();
    let write_back = json!({"binding": binding, "target": "thread", "text": "Hello."});
    assert_eq!(worker.request("write_back", write_back).code(), "denied");
    let mut ask = |path: &str, content: Option<&str>, body: &str| {
        let change = json!({"path": path, "data": content.map(|content| BASE64_STANDARD.encode(content)), "is_executable": false});
        worker.request(
            "pull_request",
            json!({"branch": "a", "title": "A", "body": body, "changes": [change]}),
        )
    };

    for path in [
        ".github/ci.yml",
        "a/../.env",
        ".GIT/config",
        "GIT~1/config",
        "/a",
        "../a",
        "app",
        &token,
    ] {
        for content in [Some("x"), None] {
            assert_eq!(ask(path, content, "").code(), "denied", "{path}");
        }
    }
    assert_eq!(ask("app/", None, "").code(), "invalid_request");
    assert_eq!(ask("a", Some(&token), "").code(), "denied");
    assert_eq!(ask("a", Some("x"), &token).code(), "denied");
    desk.world.write("STOP", "");
    assert_eq!(ask("a", Some("x"), "").code(), "denied");
    assert!(github.seen("POST").is_empty());

    std::fs::remove_file(desk.world.path("STOP")).unwrap();
    ask("a", Some("x"), "").ok();
    gate.open();
}
