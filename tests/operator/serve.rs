//! `orga serve`

use super::*;

fn serve(world: &World) -> Command {
    orga(
        world,
        &[
            "serve",
            "--config",
            &world.config(),
            "--credentials",
            "passwords",
        ],
    )
}

fn store_password(world: &World, file: &str, password: &str) {
    let path = world.write(&format!("passwords/{file}"), format!("{password}\n"));
    fs::set_permissions(path, Permissions::from_mode(0o600)).unwrap();
}

fn mail_only() -> World {
    let mut world = World::new();
    world.remove("calendar");
    store_password(&world, "main", PASSWORD);
    world
}

fn call(world: &World, socket_dir: &str, client: &str, arguments: &[&str]) -> Reply {
    Reply::of(
        world
            .command(client)
            .env("ORGA_SOCKET_DIR", socket_dir)
            .args(arguments),
    )
}

#[test]
fn the_configured_daemons_answer_until_a_signal_and_then_only_their_state_is_left() {
    let world = mail_only();
    world.deliver([mail().subject("Lunch?")]);
    let mut serve = Running::start(&mut serve(&world));

    let report = serve.json();
    let socket_dir = text(&report["socket_dir"]);
    assert_eq!(list(&report["daemons"]), core_with(Protocol::Imap));
    assert!(text(&report["warnings"][0]).contains("isolates nothing"));
    assert_eq!(
        fs::metadata(socket_dir).unwrap().permissions().mode() & 0o777,
        0o700
    );
    assert_eq!(
        fs::read_dir(socket_dir).unwrap().count(),
        core_with(Protocol::Imap).len(),
        "only sockets, no secrets"
    );
    let found = call(&world, socket_dir, "orga-mail-read", &["search"]).ok();
    assert_eq!(each(&found["messages"], "subject"), ["Lunch?"]);

    let children = serve.children();
    serve.signal(Signal::SIGTERM);
    assert_eq!(serve.exit_code(), Some(0));
    assert_all_end(&children);
    assert_no_temporary_files(&world);
    assert!(Path::new(&world.path("state/orga/mail-read")).is_dir());
}

#[test]
fn a_daemons_own_password_outranks_the_shared_one() {
    let mut world = World::new();
    world.remove("mail");
    world.put(PUBLIC, "a.ics", [event("a").summary("Lunch")]);
    store_password(&world, "main", "wrong");
    store_password(&world, "calendar/main", PASSWORD);
    let mut serve = Running::start(&mut serve(&world));
    let report = serve.json();
    let socket_dir = text(&report["socket_dir"]);

    let read = call(
        &world,
        socket_dir,
        "orga-calendar",
        &["events", "--start", "2026-09-01"],
    );
    let create = [
        "create",
        "--collection",
        PUBLIC,
        "--summary",
        "Tea",
        "--start",
        "2026-09-02",
    ];
    let written = call(&world, socket_dir, "orga-calendar-write", &create);

    assert_eq!(each(&read.ok()["events"], "summary"), ["Lunch"]);
    assert_eq!(written.code(), "auth_failed");
}

#[test]
fn a_password_that_others_can_read_or_that_two_hosts_get_is_pointed_out() {
    let mut world = World::new();
    world.set("calendar.main.url", "https://127.0.0.1/");
    fs::set_permissions(
        world.write("passwords/main", PASSWORD),
        Permissions::from_mode(0o644),
    )
    .unwrap();

    let report = Running::start(&mut serve(&world)).json();

    assert!(
        text(&report["warnings"][1]).contains("both localhost and 127.0.0.1"),
        "{report}"
    );
    assert!(
        text(&report["warnings"][2]).contains("chmod 600"),
        "{report}"
    );
}

#[test]
fn without_a_password_nothing_starts() {
    let mut world = mail_only();
    world.add_mail_account("work");

    let missing = Reply::of(&mut serve(&world));
    let unasked = Reply::of(&mut orga(&world, &["serve", "--config", &world.config()]));

    assert_eq!(
        missing.message(),
        "mail-read has no password for the account `work`"
    );
    assert!(unasked.message().contains("no terminal"));
    assert_no_temporary_files(&world);
}

#[test]
fn on_a_terminal_it_asks_once_for_a_password_and_does_not_echo_it() {
    let world = mail_only();
    let (mut serve, mut keyboard) =
        Running::on_a_terminal(&orga(&world, &["serve", "--config", &world.config()]));

    serve.read_until("Mail password for robin@home.example at localhost: ");
    let echoes = || {
        let flags = nix::sys::termios::tcgetattr(&keyboard).unwrap().local_flags;
        flags.contains(nix::sys::termios::LocalFlags::ECHO)
    };
    eventually("echo is off", || !echoes());
    writeln!(keyboard, "{PASSWORD}").unwrap();

    let shown = serve.read_until("export ORGA_SOCKET_DIR=");
    assert!(
        shown.contains("isolates nothing") && !shown.contains(PASSWORD_MARK),
        "{shown}"
    );
    call(
        &world,
        serve.read_until("\n").trim(),
        "orga-mail-read",
        &["folders"],
    )
    .ok();
    keyboard.write_all(b"\x03").unwrap();
    assert_eq!(serve.exit_code(), Some(0));
    assert_no_temporary_files(&world);
}

#[test]
fn a_second_one_on_the_same_state_is_refused() {
    let world = mail_only();
    let mut first = Running::start(&mut serve(&world));
    first.json();

    assert_eq!(Reply::of(&mut serve(&world)).code(), "conflict");
}

#[test]
fn when_a_daemon_dies_it_says_which_and_stops_the_others() {
    let world = mail_only();
    let mut serve = Running::start(&mut serve(&world));
    serve.json();
    let children = serve.children();
    let is_reader = |id: &&i32| status_of(**id).contains("Name:\torga-mail-read");

    kill(
        Pid::from_raw(*children.iter().find(is_reader).unwrap()),
        Signal::SIGKILL,
    )
    .unwrap();

    assert!(text(&serve.json()["error"]["message"]).starts_with("orga-mail-read-daemon ended"));
    assert_eq!(serve.exit_code(), Some(6));
    assert_all_end(&children);
}
