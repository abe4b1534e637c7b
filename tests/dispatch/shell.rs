//! The shell, under a worker's daemon that is root's and under one that is an ordinary user's.

mod tree;

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::libc::{SYS_landlock_create_ruleset, SYS_prctl, SYS_seccomp, SYS_unshare, c_long};

use super::driver::*;
use super::*;

const USER: u32 = 62_010;

fn is_root() -> bool {
    nix::unistd::geteuid().is_root()
}

fn as_user(mut command: Command) -> Command {
    if is_root() {
        command.uid(USER).gid(USER);
    }
    command
}

fn started(policy: Value) -> Driver {
    let driver = Driver::new(policy);
    driver.desk.start(&[]);
    driver
}

fn in_both_ways(test: impl Fn(&Driver)) {
    if !skipped_without_root() {
        test(&started(json!({"allow": ["shell"]})));
    }
    let probe = as_user(Command::new("unshare"))
        .args(["-Urm", "true"])
        .output();
    if !probe.is_ok_and(|probe| probe.status.success()) {
        return orga_testbed::skip("an ordinary user gets no namespace");
    }
    test(&started_by_user(|daemon| daemon));
}

fn started_by_user(wrap: impl FnOnce(Command) -> Command) -> Driver {
    let driver = Driver::new(json!({"allow": ["shell"]}));
    let world = &driver.desk.world;
    world.start_through("dispatch-worker", |usual| {
        if !is_root() {
            return wrap(usual);
        }
        for folder in [world.path(""), world.state("dispatch-worker")] {
            chown(folder, Some(USER), Some(USER)).unwrap();
        }
        let mut command = world.command_as(USER, "orga-dispatch-worker-daemon");
        command.args(usual.get_args());
        wrap(command)
    });
    driver.desk.start(&[]);
    driver
}

/// Runs the test where the worker's daemon is an ordinary user's, and the kernel lacks a system call.
fn without(call: c_long, test: impl Fn(&Driver)) {
    // The filter reads the call's number, and answers ENOSYS to that one.
    let script = format!(
        "$filter = pack '(SCCL)*', 32, 0, 0, 0, 21, 0, 1, {call}, 6, 0, 0, 0x50026, 6, 0, 0, 0x7fff0000;
        syscall({SYS_prctl}, 38, 1, 0, 0, 0) || syscall({SYS_seccomp}, 1, 0, pack('S x![P] P', 4, $filter)) and die $!;
        exec @ARGV"
    );
    test(&started_by_user(|daemon| {
        let mut perl = as_user(Command::new("perl"));
        perl.args(["-e", &script])
            .arg(daemon.get_program())
            .args(daemon.get_args());
        perl
    }));
}

#[test]
fn there_is_no_shell_without_landlock() {
    without(SYS_landlock_create_ruleset, |driver| {
        assert_eq!(codes(&driver.run([sh("true")])), ["denied"]);
    });
}

#[test]
fn without_a_namespace_a_users_shell_changes_no_mode() {
    without(SYS_unshare, |driver| {
        let own = driver.desk.world.write("own", "Aardvark");
        chown(&own, is_root().then_some(USER), None).unwrap();

        let results = driver.run(
            [
                "echo a >a; sed -i s/a/b/ a; grep b a".to_owned(),
                format!("chmod 777 {own}"),
                format!("cat {own}"),
            ]
            .map(sh),
        );

        assert_eq!(each(&results.into(), "exit_status"), [0, 1, 1]);
    });
}

#[test]
fn everyday_commands_work() {
    // The shell runs only the system's own programs, so `xtask` cannot fetch these.
    for program in ["git", "make", "patch", "python3"] {
        if !std::path::Path::new("/usr/bin").join(program).exists() {
            return orga_testbed::skip(format!("/usr/bin has no {program}"));
        }
    }
    let commands = [
        (
            "echo a >a; cp -a a b; mv b c; mkdir -p d/e; ln -s a f; ln a g; ls -l >/dev/null; cat c f g",
            "a\na\na\n",
        ),
        (
            "sed -i s/a/b/ c; grep -rl b .; find . -name c -exec cat {} +; sort c | xargs echo",
            "./c\nb\nb\n",
        ),
        (
            "printf '#!/bin/sh\\necho ran' >run; chmod +x run; ./run; install -m 700 run again; ./again",
            "ran\nran\n",
        ),
        (
            "touch -d 2020-01-01 d; tar czf t.tgz d; rm -r d; tar xzf t.tgz; date -r d +%Y",
            "2020\n",
        ),
        (
            "git init -qb main; git add a; git commit -qm One; echo b >>a; git diff >p; git checkout -q a; patch -sp1 <p; cat a",
            "a\nb\n",
        ),
        (
            "printf 'all:\\n\\t@expr 1 + 1\\n' >Makefile; make -j2",
            "2\n",
        ),
        (
            "python3 -c \"import asyncio, shutil, subprocess, tempfile; asyncio.run(asyncio.sleep(0)); subprocess.run(['cat', shutil.copy2('c', tempfile.mkdtemp())])\"",
            "b\n",
        ),
        (
            "t=$(mktemp); echo a >$t; cat $t; echo b >/dev/stderr; bash -c 'cat <(echo c)'; nice echo d",
            "a\nb\nc\nd\n",
        ),
        ("timeout 0.1 sleep 60 || echo $?", "124\n"),
        (
            "env | cut -d= -f1 | grep -vx 'PWD\\|SHLVL\\|_' | sort",
            "GIT_CONFIG_NOSYSTEM\nHOME\nPATH\nTMPDIR\n",
        ),
    ];
    in_both_ways(|driver| {
        let results = driver.run(commands.map(|(command, _)| sh(format!("set -e; {command}"))));

        let outcomes = Vec::from_iter(
            results
                .iter()
                .map(|one| json!([one["output"], one["exit_status"]])),
        );
        assert_eq!(outcomes, commands.map(|(_, output)| json!([output, 0])));
    });
}

#[test]
fn a_command_reaches_nothing_that_its_user_could() {
    in_both_ways(|driver| {
        let world = &driver.desk.world;
        let (key, socket, open) = (
            world.write("open/key", "Aardvark"),
            world.path("open/socket"),
            world.path("open"),
        );
        let _listener = UnixListener::bind(&socket).unwrap();
        let own = world.write("open/own", "");
        let mut bystander = as_user(Command::new("sleep"));
        let bystander = orga_testbed::Process::spawn("sleep", bystander.arg("600")).unwrap();
        assert!(
            Command::new("chmod")
                .args(["-R", "777", &open])
                .status()
                .unwrap()
                .success()
        );
        chown(&own, is_root().then_some(USER), None).unwrap();
        let (tcp, udp) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            UdpSocket::bind("127.0.0.1:0").unwrap(),
        );
        let [tcp_port, udp_port] =
            [tcp.local_addr(), udp.local_addr()].map(|address| address.unwrap().port());
        let python = |code: String| format!("python3 -c \"from socket import *; {code}\"");
        let attempts = [
            format!("cat {key}"),
            format!("ln -s {key} link && cat link"),
            format!("ln {key} hard"),
            format!("ls {open}"),
            format!("touch {open}/new"),
            format!("echo x >>{key}"),
            format!("chmod 700 {own}"),
            format!("touch -d 2020-01-01 {own}"),
            format!("cat /proc/{}/environ", bystander.id()),
            format!("kill -0 {}", bystander.id()),
            "kill -0 $PPID".to_owned(),
            python(format!("create_connection(('127.0.0.1', {tcp_port}))")),
            python(format!(
                "socket(AF_INET, SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp_port}))"
            )),
            python(format!("socket(AF_UNIX).connect('{socket}')")),
        ];

        let results = driver.run(attempts.iter().map(sh));

        assert_eq!(
            (
                fs::read_to_string(&key).unwrap(),
                fs::metadata(&own).unwrap().mode() & 0o777
            ),
            ("Aardvark".into(), 0o777)
        );
        for (attempt, result) in attempts.iter().zip(results) {
            assert!(
                result["exit_status"].as_i64().unwrap() > 0,
                "{attempt}: {result}"
            );
            let mut control = as_user(world.command_at("/bin/sh".as_ref()));
            control
                .args(["-c", r#"sh -c "$0"; exit"#, attempt])
                .current_dir(&open);
            assert!(control.output().unwrap().status.success(), "{attempt}");
        }
    });
}

#[test]
fn a_ticket_sees_nothing_of_another() {
    in_both_ways(|driver| {
        driver.begin([sh(
            "echo Aardvark >a; chmod -R 777 . ..; touch ready; sleep 600",
        )]);
        let ready = || {
            folders(&driver.desk)
                .into_iter()
                .find(|folder| folder.join("ready").exists())
        };
        eventually("the first ticket has written", || ready().is_some());
        let theirs = ready().unwrap().join("a");

        let results = driver.run([sh(format!("cat {}", theirs.display()))]);

        assert_eq!(results[0]["exit_status"], 1);
        assert_eq!(fs::read_to_string(theirs).unwrap(), "Aardvark\n");
    });
}

#[test]
fn processes_memory_and_files_have_caps() {
    in_both_ways(|driver| {
        let threads = "from threading import *\nstack_size(65536)\ntry:\n for _ in range(300): Thread(target=Event().wait, daemon=True).start()\nexcept RuntimeError: pass\nprint(active_count())";
        let results = driver.run([
            sh(format!("python3 -c '{threads}'")),
            sh("python3 -c 'bytes(1 << 30); print(1, flush=True); bytes(3 << 30)'"),
            sh("truncate -s 256M a && echo 1 && truncate -s 257M a"),
            sh("mkdir -p locked/in; chmod 500 locked"),
        ]);

        assert!(
            (200..256).contains(&text(&results[0]["output"]).trim().parse().unwrap()),
            "{}",
            results[0]
        );
        for result in &results[1..3] {
            assert!(
                text(&result["output"]).starts_with("1\n") && result["exit_status"] != 0,
                "{result}"
            );
        }
        eventually("the folder is gone", || folders(&driver.desk).is_empty());
    });
}

#[test]
fn a_folder_that_outgrows_its_cap_ends_its_ticket() {
    in_both_ways(|driver| {
        let fill = "mkdir d; for name in 1 2 3 4 5; do fallocate -l 250M d/$name; done; chmod 0 d; sleep 600";

        let ticket = driver.desk.ended(&driver.begin([sh(fill)]));

        assert_eq!(ticket["reason"], "dispatch-unavailable");
        eventually("the folder is gone", || folders(&driver.desk).is_empty());
    });
}

#[test]
fn a_slow_command_becomes_a_job_and_output_is_cut() {
    let driver = started(json!({"allow": ["shell"]}));

    let results = driver.run([
        sh("sleep 6; echo late >&2; exit 3"),
        sh("yes é | head -n 200000"),
        ("job_result", json!({"id": 9})),
        sh("a\0b"),
    ]);

    assert_eq!(driver.desk.results()[0]["id"], "1");
    assert_eq!(
        (text(&results[0]["output"]), &results[0]["exit_status"]),
        ("late\n", &json!(3))
    );
    assert_eq!(
        (text(&results[1]["output"]), &results[1]["truncated"]),
        (&*"é\n".repeat(8000), &json!(true))
    );
    assert_eq!(codes(&results[2..]), ["not_found", "invalid_request"]);
}

#[test]
fn a_ticket_has_50_jobs() {
    let results =
        started(json!({"allow": ["shell"]})).run((0..51).map(|number| sh(format!(": {number}"))));

    assert_eq!(codes(&results), [&["ok"; 50][..], &["denied"]].concat());
}
