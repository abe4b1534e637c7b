use std::os::unix::net::UnixListener;

use orga_api::mail_draft::CAPABILITY;
use serde_json::json;

use super::*;

/// The outcome of a call to a daemon that reads the request, sends `reply` and hangs up.
fn call(operation: &str, arguments: Value, reply: &'static str) -> Result<Value> {
    let folder = tempfile::tempdir().unwrap();
    let client = Client::new(folder.path(), &CAPABILITY);
    let listener = UnixListener::bind(client.socket()).unwrap();
    std::thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        stream.read_line(&mut String::new()).unwrap();
        stream.get_mut().write_all(reply.as_bytes()).unwrap();
    });
    client.call(&Request::new(operation, &arguments).unwrap())
}

#[test]
fn a_lost_reply_leaves_only_a_write_in_doubt() {
    for reply in ["", r#"{"ok":tr"#] {
        let read = call("list", json!({}), reply).unwrap_err();
        let write = call("create", json!({}), reply).unwrap_err();
        assert_eq!(
            (read.code, write.code),
            (Code::Unavailable, Code::OutcomeUnknown)
        );
    }
}

#[test]
fn without_a_daemon_nothing_is_in_doubt_and_a_mistake_is_still_named() {
    let client = Client::new(Path::new("/nonexistent"), &CAPABILITY);
    let code = |arguments| {
        let request = Request::new("create", &arguments).unwrap();
        client.call(&request).unwrap_err().code
    };
    assert_eq!(code(json!({})), Code::Unavailable);
    assert_eq!(code(json!({"to": 5})), Code::InvalidRequest);
}
