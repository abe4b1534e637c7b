//! Whatever a server sends, and however it is split, async-imap gets the same whole responses and
//! can parse each.

#![no_main]

use async_imap::imap_proto::Response;
use tokio::io::AsyncReadExt;

/// The guard is private to its crate, so it is compiled here from its source.
#[path = "../../../crates/backends/imap/src"]
#[expect(dead_code)]
mod imap {
    pub mod guard;
}

/// What the guard hands on, up to the end or a fault, if the bytes arrive in these two pieces.
async fn guarded((first, second): (&[u8], &[u8])) -> Vec<u8> {
    let server = tokio::io::join(first.chain(second), tokio::io::sink());
    let mut passed = Vec::new();
    let _ = imap::guard::Guard::new(server)
        .read_to_end(&mut passed)
        .await;
    passed
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .expect("it needs no I/O");
    let passed = runtime.block_on(guarded((bytes, &[])));
    assert_eq!(
        passed,
        runtime.block_on(guarded(bytes.split_at(bytes.len() / 2)))
    );
    let mut rest = &passed[..];
    while !rest.is_empty() {
        (rest, _) = Response::parse(rest).expect("the guard has checked it");
    }
});
