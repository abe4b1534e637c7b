//! Writes files that have others in them.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub fn zip_of<T: AsRef<[u8]>>(files: &[(&str, T)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A Word file of one paragraph, which has these runs.
pub fn docx_of(runs: &str) -> Vec<u8> {
    let schemas = "http://schemas.openxmlformats.org";
    let types = format!(
        "<Types xmlns='{schemas}/package/2006/content-types'><Override PartName='/word/document.xml' \
         ContentType='application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml'/></Types>"
    );
    let relationships = format!(
        "<Relationships xmlns='{schemas}/package/2006/relationships'><Relationship Id='r1' \
         Type='{schemas}/officeDocument/2006/relationships/officeDocument' Target='word/document.xml'/></Relationships>"
    );
    let document = format!(
        "<w:document xmlns:w='{schemas}/wordprocessingml/2006/main'><w:body><w:p>{runs}</w:p></w:body></w:document>"
    );
    zip_of(&[
        ("[Content_Types].xml", types),
        ("_rels/.rels", relationships),
        ("word/document.xml", document),
    ])
}

/// A `winmail.dat` with this RTF as its body. Each file has a short title, and its name in Unicode.
pub fn winmail_of(rtf: &str, files: &[(&str, &[u8])]) -> Vec<u8> {
    let counted = |value: &[u8]| [&(value.len() as u32).to_le_bytes()[..], value].concat();
    let attribute = |level: u8, id: u32, value: &[u8]| {
        let sum = (value.iter()).fold(0_u16, |sum, byte| sum.wrapping_add((*byte).into()));
        let (id, sum) = (id.to_le_bytes(), sum.to_le_bytes());
        [&[level][..], &id, &counted(value), &sum].concat()
    };
    let property = |tag: u32, value: &[u8]| {
        let start = [1, tag, 1].map(u32::to_le_bytes).concat();
        [start, counted(value), vec![0; (4 - value.len() % 4) % 4]].concat()
    };
    let size = (rtf.len() as u32).to_le_bytes();
    let body = counted(&[&size[..], b"MELA\0\0\0\0", rtf.as_bytes()].concat());
    let mut file = b"\x78\x9f\x3e\x22\x01\x00".to_vec();
    file.extend(attribute(1, 0x0006_9003, &property(0x1009_0102, &body)));
    for (name, content) in files {
        let name = Vec::from_iter(name.encode_utf16().chain([0]).flat_map(u16::to_le_bytes));
        file.extend(attribute(2, 0x0006_9002, &[0; 14]));
        file.extend(attribute(2, 0x0001_8010, b"SHORT~1.DAT\0"));
        file.extend(attribute(2, 0x0006_800f, content));
        file.extend(attribute(2, 0x0006_9005, &property(0x3707_001f, &name)));
    }
    file
}

/// CMS signed data with no signer, in pieces of unstated length, as a program that streams sends it.
pub fn signed(content: impl AsRef<[u8]>) -> Vec<u8> {
    let open = |tag: u8, inner: &[&[u8]]| [&[tag, 0x80][..], &inner.concat(), &[0, 0]].concat();
    let content_type =
        |last: u8| [&b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07"[..], &[last]].concat();
    let pieces = content
        .as_ref()
        .chunks(1000)
        .flat_map(|piece| [&[4, 0x82][..], &(piece.len() as u16).to_be_bytes(), piece].concat());
    let octets = open(0x24, &[&Vec::from_iter(pieces)]);
    let inner = open(0x30, &[&content_type(1), &open(0xa0, &[&octets])]);
    let data = open(0x30, &[b"\x02\x01\x01\x31\x00", &inner, b"\x31\x00"]);
    open(0x30, &[&content_type(2), &open(0xa0, &[&data])])
}
