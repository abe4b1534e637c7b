//! The testbed does what other tests rely on.

#![cfg(test)]

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use orga_testbed::{
    Certificates, DavServer, Delivery, Dovecot, DovecotOptions, Flag, Login, Process,
    RadicaleOptions, Tap, programs,
};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

const EVENT: &str = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:test\r\nBEGIN:VEVENT\r\nUID:one\r\n\
    DTSTAMP:20260101T000000Z\r\nDTSTART:20260901T100000Z\r\nSUMMARY:Lunch\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n";

fn robin() -> Login {
    Login::new("robin", "secret")
}

fn dovecot(adjust: impl FnOnce(&mut DovecotOptions)) -> (Dovecot, Certificates) {
    let certificates = Certificates::for_loopback().unwrap();
    let mut options = DovecotOptions::new(robin());
    adjust(&mut options);
    (
        Dovecot::start(&options, &certificates).unwrap(),
        certificates,
    )
}

fn connect(port: u16) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    stream
}

fn secure(stream: TcpStream, certificates: &Certificates) -> impl Read + Write + use<> {
    let mut roots = RootCertStore::empty();
    let authority = CertificateDer::from_pem_slice(certificates.authority_pem().as_bytes());
    roots.add(authority.unwrap()).unwrap();
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum algorithms, which loopback does not need"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let tls = ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap());
    StreamOwned::new(tls.unwrap(), stream)
}

/// Sends an IMAP command, and gives its tagged response.
fn say(stream: &mut (impl Read + Write), command: &str) -> io::Result<String> {
    stream.write_all(format!("a {command}\r\n").as_bytes())?;
    let mut lines = BufReader::new(stream).lines();
    let tagged = lines.find(|line| !line.as_ref().is_ok_and(|line| line.starts_with('*')));
    tagged.ok_or(io::ErrorKind::UnexpectedEof)?
}

#[test]
fn delivered_mail_has_its_folder_order_flags_and_arrival_time() {
    let (dovecot, _) = dovecot(|options| {
        options
            .logins
            .push(Login::new("kim@work.example", "a:\"b\\"))
    });
    let mailbox = dovecot.mailbox("kim@work.example").unwrap();
    let old = Delivery {
        flags: vec![Flag::Seen, Flag::Answered],
        arrived: Some("2020-02-03T04:05:06Z".parse().unwrap()),
        ..Delivery::from("Subject: old\n\nOne\n")
    };
    let folder = "Büro & Co/v1.2";

    assert_eq!(
        mailbox
            .deliver(folder, ["Subject: new\n\nTwo\n".into(), old])
            .unwrap(),
        [1, 2]
    );
    assert_eq!(mailbox.deliver("INBOX", ["Subject: x\n\n"]).unwrap(), [1]);

    let mut app = mailbox.app().unwrap();
    assert_eq!(app.stored("INBOX").unwrap().len(), 1);
    assert_eq!(
        app.append(folder, &[Flag::Draft], b"Subject: a\r\n b\r\n\r\n")
            .unwrap(),
        3
    );
    app.remove(folder, 1).unwrap();
    let stored = app.stored(folder).unwrap();
    assert_eq!(
        (stored[0].uid, stored[0].text().as_str()),
        (2, "Subject: old\r\n\r\nOne\r\n")
    );
    assert_eq!(stored[0].flags, ["\\Answered", "\\Seen"]);
    assert_eq!(stored[1].header("subject").unwrap(), "a b");
    assert!(
        app.run("UID FETCH 2 INTERNALDATE")
            .unwrap()
            .contains("03-Feb-2020 04:05:06 +0000")
    );
    assert_eq!(
        dovecot
            .mailbox("robin")
            .unwrap()
            .app()
            .unwrap()
            .stored("INBOX")
            .unwrap(),
        []
    );
}

#[test]
fn capabilities_and_the_drafts_folder_are_as_chosen() {
    for drafts_flag in [true, false] {
        let (dovecot, _) = dovecot(|options| {
            options.capabilities = Some("IMAP4rev1 IDLE".to_owned());
            options.drafts = "Entwürfe".to_owned();
            options.drafts_flag = drafts_flag;
        });
        let mut app = dovecot.mailbox("robin").unwrap().app().unwrap();

        let capabilities = app.run("CAPABILITY").unwrap();
        assert!(
            capabilities.contains("IDLE") && !capabilities.contains("UIDPLUS"),
            "{capabilities}"
        );
        let folders = app.run("LIST \"\" *").unwrap();
        assert!(folders.contains("Entw&APw-rfe"), "{folders}");
        assert_eq!(folders.contains("\\Drafts"), drafts_flag);
    }
}

#[test]
fn dovecot_speaks_both_kinds_of_tls_until_it_is_dropped() {
    let (dovecot, certificates) = dovecot(|_| {});
    let mut plain = connect(dovecot.plain_port());
    assert!(say(&mut plain, "STARTTLS").unwrap().starts_with("a OK"));

    for stream in [plain, connect(dovecot.tls_port())] {
        let mut stream = secure(stream, &certificates);
        assert!(
            say(&mut stream, "LOGIN robin secret")
                .unwrap()
                .starts_with("a OK")
        );
    }

    let mut session = dovecot.mailbox("robin").unwrap().app().unwrap();
    drop(dovecot);
    assert!(session.run("NOOP").is_err());
}

#[test]
fn a_tap_records_rewrites_and_cuts_imap() {
    let (dovecot, certificates) = dovecot(|_| {});
    let tap = Tap::start(dovecot.plain_port(), &certificates).unwrap();
    let log_in = || {
        let mut stream = secure(connect(tap.port()), &certificates);
        say(&mut stream, "LOGIN robin secret").unwrap();
        stream
    };

    let mut stream = log_in();
    tap.reset();
    tap.replace("a OK NOOP", "a NO NOOP");
    assert!(say(&mut stream, "NOOP").unwrap().starts_with("a NO"));
    tap.heal();
    assert!(say(&mut stream, "NOOP").unwrap().starts_with("a OK"));
    assert_eq!(
        (tap.sent().as_str(), tap.traffic().round_trips),
        ("a NOOP\r\na NOOP\r\n", 2)
    );

    tap.cut_before_request("create");
    assert!(say(&mut stream, "CREATE Never").is_err());
    tap.cut_before_reply("create completed");
    assert!(say(&mut log_in(), "CREATE Made").is_err());
    let folders = dovecot
        .mailbox("robin")
        .unwrap()
        .app()
        .unwrap()
        .run("LIST \"\" *")
        .unwrap();
    assert!(folders.contains("Made") && !folders.contains("Never"));

    let mut stream = log_in();
    tap.hang_up();
    assert!(say(&mut stream, "NOOP").is_err());
    assert_eq!(tap.traffic().connections, 2);
}

#[test]
fn both_calendar_servers_keep_items_and_a_tap_rewrites_their_replies() {
    let certificates = Certificates::for_loopback().unwrap();
    let radicale = DavServer::radicale(&RadicaleOptions::new(robin())).unwrap();
    for server in [radicale, DavServer::xandikos(&robin()).unwrap()] {
        let app = server.app();
        app.create_calendar("robin/home").unwrap();
        app.put("robin/home/one.ics", EVENT).unwrap();
        assert!(app.stored("robin/home").unwrap()["one.ics"].contains("SUMMARY:Lunch"));

        let tap = Tap::start(server.port(), &certificates).unwrap();
        tap.replace("Lunch", "A long lunch");
        let mut stream = secure(connect(tap.port()), &certificates);
        let request = "GET /robin/home/one.ics HTTP/1.1\r\nHost: localhost\r\n\
            Authorization: Basic cm9iaW46c2VjcmV0\r\n\r\n";
        stream.write_all(request.as_bytes()).unwrap();
        let reply = orga_testbed::wire::HttpMessage::read(&mut BufReader::new(stream)).unwrap();
        let body = String::from_utf8(reply.body).unwrap();
        assert!(
            body.contains("A long lunch") && body.ends_with("END:VCALENDAR\r\n"),
            "{body}"
        );

        app.delete("robin/home/one.ics").unwrap();
        assert!(app.stored("robin/home").unwrap().is_empty());
    }
}

#[test]
fn a_program_that_fails_to_start_is_reported_with_its_log() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", "echo out of paper >&2; exit 3"]);
    let mut process = Process::spawn_logged("Printer", &mut command, log.path()).unwrap();

    let error = process.wait_until(|| false).unwrap_err().to_string();

    assert_eq!(
        error,
        "Printer ended while starting (exit status: 3)\nout of paper"
    );
}

#[test]
fn a_missing_program_is_named() {
    let error = programs::find("no-such-server").unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("no-such-server is not installed")
    );
}
