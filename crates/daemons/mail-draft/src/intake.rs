//! Takes the attachments out of a large request while it arrives, and leaves stand-ins.
//!
//! It knows only where JSON's strings begin and end. The usual parser still checks all the rest.

use std::cell::RefCell;
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use orga_api::mail_draft::MAX_ATTACHMENTS;
use orga_api::{KIB, Result};

use crate::blob::{Spool, StandIn, StandIns};

/// Only an attachment has this key.
const KEY: &[u8] = br#""data""#;
/// So far back a key is looked for, past any blanks.
const LOOK_BACK: usize = KIB;

pub(crate) struct Intake {
    spool: Spool,
    /// The daemon's, in which a handler looks them up.
    stand_ins: Rc<RefCell<StandIns>>,
    own: Vec<StandIn>,
    place: Place,
}

enum Place {
    Outside,
    Text {
        is_escaped: bool,
    },
    Data,
    /// With as much of it as has come.
    EscapeInData(Vec<u8>),
}

impl Intake {
    pub(crate) fn new(spool: Spool, stand_ins: Rc<RefCell<StandIns>>) -> Self {
        Self {
            spool,
            stand_ins,
            own: Vec::new(),
            place: Place::Outside,
        }
    }

    fn step(&mut self, byte: u8, line: &mut Vec<u8>) -> Result<()> {
        match (&mut self.place, byte) {
            (Place::Outside, b'"') if self.own.len() < MAX_ATTACHMENTS && awaits_data(line) => {
                self.place = Place::Data;
            }
            (Place::Outside, b'"') => self.place = Place::Text { is_escaped: false },
            (Place::Outside, _) => {}
            (Place::Text { is_escaped: false }, b'"') => self.place = Place::Outside,
            (Place::Text { is_escaped }, _) => *is_escaped = !*is_escaped && byte == b'\\',
            (Place::Data, b'"') => {
                line.extend(self.stand_in()?.as_bytes());
                self.place = Place::Outside;
            }
            (Place::Data, _) => {
                self.place = Place::EscapeInData(Vec::new());
                return Ok(());
            }
            (Place::EscapeInData(escape), _) => {
                escape.push(byte);
                if let Some(digit) = unescaped(escape) {
                    self.place = Place::Data;
                    self.spool.push(&[digit])?;
                }
                return Ok(());
            }
        }
        line.push(byte);
        Ok(())
    }

    /// What goes in place of the data that has just ended. If that was no base64, nor is this.
    fn stand_in(&mut self) -> Result<String> {
        let Some(blob) = self.spool.finish()? else {
            return Ok("!".to_owned());
        };
        let stand_in = self.stand_ins.borrow_mut().add(blob);
        self.own.push(stand_in);
        Ok(STANDARD.encode(stand_in))
    }
}

impl orga_daemon::Intake for Intake {
    fn take(&mut self, mut bytes: &[u8], line: &mut Vec<u8>) -> Result<()> {
        loop {
            if let Place::Data = self.place {
                let digits;
                let end = memchr::memchr2(b'"', b'\\', bytes);
                (digits, bytes) = bytes.split_at(end.unwrap_or(bytes.len()));
                self.spool.push(digits)?;
            }
            let Some(&byte) = bytes.split_off_first() else {
                return Ok(());
            };
            self.step(byte, line)?;
        }
    }
}

impl Drop for Intake {
    fn drop(&mut self) {
        let mut stand_ins = self.stand_ins.borrow_mut();
        self.own.iter().for_each(|own| stand_ins.remove(own));
    }
}

fn awaits_data(line: &[u8]) -> bool {
    let end = &line[line.len().saturating_sub(LOOK_BACK)..];
    let key = end.trim_ascii_end().strip_suffix(b":");
    key.is_some_and(|key| key.trim_ascii_end().ends_with(KEY))
}

/// `None` until the escape is complete. Some encoders write `/` and `+` so.
fn unescaped(escape: &[u8]) -> Option<u8> {
    const NO_DIGIT: u8 = b'!';
    match escape {
        b"/" => Some(b'/'),
        [b'u', hex @ ..] if hex.len() < 4 => None,
        [b'u', hex @ ..] if hex.iter().all(u8::is_ascii_hexdigit) => {
            Some(u8::from_str_radix(&String::from_utf8_lossy(hex), 16).unwrap_or(NO_DIGIT))
        }
        _ => Some(NO_DIGIT),
    }
}

#[cfg(test)]
mod tests {
    use orga_api::mail_draft::Create;
    use orga_daemon::Intake as _;

    use super::*;
    use crate::blob::Blob;

    /// The body and the attachments that a handler would get.
    fn understood(json: &[u8], stand_ins: &StandIns) -> Option<(Option<String>, Vec<Blob>)> {
        let asked: Create = orga_api::wire::arguments(str::from_utf8(json).ok()?).ok()?;
        let files = asked.attachments.iter();
        Some((
            asked.body.as_deref().map(str::to_owned),
            files.map(|file| stand_ins.resolve(&file.data.0)).collect(),
        ))
    }

    const SAMPLES: [&str; 3] = [
        r#"{"body":"\"data\":\"QQ==\" \\","attachments":[{"name":"a","data":"QUJDRA=="}]}"#,
        r#"{"attachments":[{"data" : "\/\u002b8A","name":"data"},{"name":"b","data":""}]}"#,
        r#"{"attachments":[{"name":"a","d\u0061ta":"QUJD"},["b",null,"QUJD"]],"body":"data"}"#,
    ];

    /// Gives the line that was left.
    fn check_says_the_same(json: &[u8], size: usize) -> String {
        let (stand_ins, mut line) = (Rc::default(), Vec::new());
        let spool = Spool::new(std::env::temp_dir().into());
        let mut intake = Intake::new(spool, Rc::clone(&stand_ins));
        for piece in json.chunks(size) {
            intake.take(piece, &mut line).unwrap();
        }
        assert_eq!(
            understood(&line, &stand_ins.borrow()),
            understood(json, &StandIns::default())
        );
        String::from_utf8_lossy(&line).into_owned()
    }

    #[test]
    fn only_attachments_are_taken_out() {
        for sample in SAMPLES {
            assert!(understood(sample.as_bytes(), &StandIns::default()).is_some());
            let line = check_says_the_same(sample.as_bytes(), 3);
            assert!(!line.contains("QUJDRA==") && !line.contains("u002b"));
        }
    }

    proptest::proptest! {
        #![proptest_config(orga_garble::seeded())]

        #[test]
        fn any_request_says_the_same_afterwards(json in orga_garble::bytes(SAMPLES), size in 1..20_usize) {
            check_says_the_same(&json, size);
        }
    }
}
