//! One request, as the journal or a log has it.

use jiff::Timestamp;
use orga_config::CapabilityName;
use orga_daemon::AUDIT_TARGET;
use serde::Serialize;
use serde_json::Value;

/// Ordered by time.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Record {
    #[serde(skip)]
    pub time: Timestamp,
    pub caller: String,
    pub uid: u32,
    pub capability: &'static str,
    pub operation: String,
    pub outcome: String,
    pub milliseconds: u64,
}

impl Record {
    /// From a line of `journalctl --output=json`. Any user can write any field but those that
    /// begin with `_`, so those alone say which daemon it was, and when.
    pub fn from_journal(line: &[u8]) -> Option<Self> {
        let entry: Value = serde_json::from_slice(line).ok()?;
        let unit = entry["_SYSTEMD_UNIT"].as_str()?;
        let capability = unit.strip_prefix("orga-")?.strip_suffix(".service")?;
        let microseconds = entry["__REALTIME_TIMESTAMP"].as_str()?.parse().ok()?;
        let time = Timestamp::from_microsecond(microseconds).ok()?;
        let field = |name: &str| entry[format!("ORGA_{}", name.to_uppercase())].as_str();
        Self::new(time, capability, field).filter(|_| entry["TARGET"] == AUDIT_TARGET)
    }

    /// From a line of a daemon's stderr: `TIME INFO TARGET: MESSAGE name="value" name=1`.
    pub fn from_log(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let time = words.next()?.parse().ok()?;
        if words.nth(1)?.strip_suffix(':')? != AUDIT_TARGET {
            return None;
        }
        let field = |name: &str| {
            let (_, rest) = line.rsplit_once(&format!(" {name}="))?;
            match rest.strip_prefix('"') {
                Some(quoted) => Some(quoted.split_once('"')?.0),
                None => rest.split_whitespace().next(),
            }
        };
        Self::new(time, field("capability")?, field)
    }

    fn new<'a>(
        time: Timestamp,
        capability: &str,
        field: impl Fn(&str) -> Option<&'a str>,
    ) -> Option<Self> {
        // It is bound for a terminal.
        let text = |name| Some(field(name)?.replace(char::is_control, "\u{fffd}"));
        Some(Self {
            time,
            caller: text("caller")?,
            uid: field("uid")?.parse().ok()?,
            capability: capability.parse::<CapabilityName>().ok()?.0,
            operation: text("operation")?,
            outcome: text("outcome")?,
            milliseconds: field("milliseconds")?.parse().ok()?,
        })
    }
}
