//! MAPI properties, as TNEF lists them (MS-OXTNEF 2.1.3.4).

use std::collections::HashMap;

use encoding_rs::{Encoding, UTF_16LE};

const OBJECT: u16 = 0x0d;
const STRING_8: u16 = 0x1e;
const UNICODE: u16 = 0x1f;
const BINARY: u16 = 0x102;
const MULTIPLE: u16 = 0x1000;
/// From this id on, a property also has a name.
const FIRST_NAMED: u16 = 0x8000;
const GUID_BYTES: usize = 16;

/// Little-endian input. Each method gives `None` past its end.
pub(crate) struct Input<'a>(pub(crate) &'a [u8]);

impl<'a> Input<'a> {
    pub(crate) fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub(crate) fn u16(&mut self) -> Option<u16> {
        Some(u16::from_le_bytes(self.bytes(2)?.try_into().ok()?))
    }

    pub(crate) fn u32(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.bytes(4)?.try_into().ok()?))
    }

    /// The bytes that follow their count.
    pub(crate) fn counted(&mut self) -> Option<&'a [u8]> {
        let count = self.u32()?;
        self.bytes(count as usize)
    }

    fn padded(&mut self) -> Option<&'a [u8]> {
        let value = self.counted()?;
        self.bytes(value.len().next_multiple_of(4) - value.len());
        Some(value)
    }
}

/// The type and the value of each property, by its id.
#[derive(Default)]
pub(crate) struct Properties<'a>(HashMap<u16, (u16, &'a [u8])>);

impl<'a> Properties<'a> {
    /// Adds those of a list, up to the first that is damaged.
    pub(crate) fn read(&mut self, list: &'a [u8]) -> Option<()> {
        let mut input = Input(list);
        for _ in 0..input.u32()? {
            let (kind, id) = (input.u16()?, input.u16()?);
            if id >= FIRST_NAMED {
                input.bytes(GUID_BYTES)?;
                match input.u32()? {
                    0 => input.bytes(4)?,
                    _ => input.padded()?,
                };
            }
            let length = match kind & !MULTIPLE {
                OBJECT | STRING_8 | UNICODE | BINARY => None,
                1..=4 | 0x0a | 0x0b => Some(4),
                5..=7 | 0x14 | 0x40 => Some(8),
                0x48 => Some(GUID_BYTES),
                _ => return None,
            };
            let has_count = length.is_none() || kind & MULTIPLE != 0;
            for _ in 0..if has_count { input.u32()? } else { 1 } {
                let value = match length {
                    Some(length) => input.bytes(length)?,
                    None => input.padded()?,
                };
                self.0.insert(id, (kind, value));
            }
        }
        Some(())
    }

    /// An object's bytes come without the id of its interface.
    pub(crate) fn bytes(&self, id: u16) -> Option<&'a [u8]> {
        match *self.0.get(&id)? {
            (OBJECT, value) => value.get(GUID_BYTES..),
            (_, value) => Some(value),
        }
    }

    /// `None` if it is blank.
    pub(crate) fn text(&self, id: u16, code_page: &'static Encoding) -> Option<String> {
        match *self.0.get(&id)? {
            (UNICODE, value) => text(value, UTF_16LE),
            (_, value) => text(value, code_page),
        }
    }
}

/// A string without the NUL at its end. `None` if it is blank.
pub(crate) fn text(bytes: &[u8], encoding: &'static Encoding) -> Option<String> {
    let text = encoding.decode(bytes).0.trim_end_matches('\0').to_owned();
    (!text.trim().is_empty()).then_some(text)
}
