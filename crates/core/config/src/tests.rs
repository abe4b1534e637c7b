use super::*;

const MAIL: &str = r#"
[mail.main]
host = "imap.example.org"
user = "robin"
from = "Robin <robin@home.example>"
"#;

fn refusal(text: &str) -> String {
    Config::parse(text).unwrap_err().message
}

fn calendar(url: &str) -> Result<Config> {
    Config::parse(&format!("[calendar.main]\nurl = '{url}'\nuser = 'robin'"))
}

#[test]
fn what_is_not_said_has_its_default() {
    let config = Config::parse(MAIL).unwrap();
    let account = config.mail.values().next().unwrap();
    assert_eq!((account.port(), account.tls), (993, Tls::Implicit));
    assert!(account.folders.allows("Anything"));
    assert_eq!(config.limits.timeout(), Duration::from_secs(30));
    assert_eq!(config.limits.requests_per_minute.get(), 600);
    assert_eq!(config.screening.mode, Mode::Enforce);

    let config = Config::parse(&format!("{MAIL}tls = 'starttls'")).unwrap();
    assert_eq!(config.mail.values().next().unwrap().port(), 143);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (added, cause) in [
        ("hots = 1", "line 6: unknown field `hots`"),
        ("tls = 'none'", "line 6: unknown variant `none`"),
        ("aliases = ['robin']", "line 6: expected `name@example.org`"),
        (
            "[agents.a]\nallow = ['mail-send']",
            "line 7: there is no capability `mail-send`",
        ),
        ("[limits]\ntimeout_seconds = 0", "line 7: at least 1"),
        ("[mail.'../x']", "line 6: an account's name"),
    ] {
        let message = refusal(&format!("{MAIL}{added}"));
        assert!(message.starts_with(cause), "{message}");
    }
    assert!(refusal("timezone = 'Berlin'").starts_with("line 1: `Berlin` is not a time zone"));
}

#[test]
fn a_password_put_in_the_file_is_not_repeated() {
    assert!(!refusal(&format!("{MAIL}password = 'hunter2'")).contains("hunter2"));
    let error = calendar("https://robin:hunter2@example.org/").unwrap_err();
    assert!(!error.message.contains("hunter2"));
}

#[test]
fn an_agent_is_never_an_owner() {
    for (owners, agent) in [
        ("['ada']", "ada"),
        ("[4000]", "4000"),
        ("[]", "root"),
        ("[]", "0"),
    ] {
        let message = refusal(&format!("owners = {owners}\n[agents.{agent}]\nallow = []"));
        assert!(message.contains("never also an owner"), "{message}");
    }
}

#[test]
fn an_agents_accounts_exist() {
    let text = format!("{MAIL}[agents.ada]\nallow = []\naccounts = ['mian']");
    assert_eq!(refusal(&text), "agents.ada: there is no account `mian`");
}

#[test]
fn a_password_goes_unencrypted_only_to_loopback() {
    for url in [
        "http://localhost:5232",
        "http://127.0.0.1/",
        "http://[::1]/",
    ] {
        assert!(calendar(url).is_ok(), "{url}");
    }
    for url in [
        "http://example.org/",
        "http://localhost.example.org/",
        "ftp://localhost/",
    ] {
        assert!(calendar(url).is_err(), "{url}");
    }
    let config = calendar("https://example.org/dav").unwrap();
    assert_eq!(config.calendar.values().next().unwrap().url.path(), "/dav/");
}
