use orga_api::Capability;
use orga_api::write_preview::{CAPABILITY, Preview, Previewed};
use serde_json::json;

use super::*;
use crate::{Setup, compute};

/// Panics where a request's body says.
struct Buggy;

async fn preview(_: &Buggy, call: &Call, asked: Preview) -> Result<Previewed> {
    let Preview::MailSend(mail) = asked else {
        unreachable!()
    };
    match &*mail.body {
        "on a helper thread" => return compute(|| panic!("a bug")).await,
        "after a write began" => (call.permit_write()?).begin(Code::OutcomeUnknown.because("?"))?,
        _ => {}
    }
    panic!("a bug")
}

impl Service for Buggy {
    const CAPABILITY: &'static Capability = &CAPABILITY;

    fn start(_: &Setup) -> Result<Self> {
        Ok(Self)
    }

    fn operations() -> Table<Self> {
        Table::default().with(preview)
    }

    fn accounts(&self, _: &Call) -> Vec<Value> {
        Vec::new()
    }
}

#[tokio::test]
async fn a_panic_costs_one_answer_and_never_hides_a_write() {
    let folder = tempfile::tempdir().unwrap();
    let settings = format!(
        "timezone = 'UTC'\nstop_file = {:?}",
        folder.path().join("STOP")
    );
    let daemon = Daemon::new(Buggy, &Config::parse(&settings).unwrap()).unwrap();
    let caller = Rc::new(daemon.grants.caller(0));
    let ask = |operation: &str, arguments: Value| {
        let line = json!({"v": 1, "op": operation, "args": arguments}).to_string();
        daemon.answer(&caller, line.into(), std::future::pending())
    };

    for (place, code) in [
        ("in the handler", "internal"),
        ("on a helper thread", "internal"),
        ("after a write began", "outcome_unknown"),
    ] {
        let mail = json!({"action": "mail-send", "to": ["a@b.example"], "body": place});
        assert_eq!(ask("preview", mail).await["error"]["code"], code, "{place}");
        assert_eq!(ask("status", json!({})).await["ok"], true);
    }
}
