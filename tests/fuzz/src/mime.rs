//! Any bytes are a mail, whose parts can be found again and whose text is shown clean.

#![no_main]

use orga_fuzz::{assert_clean, released};
use orga_mime::Message;
use orga_screen::{Context, Policy, screen_mail};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (message, policy) = (Message::parse(bytes), Policy::default());
    message.date();
    orga_screen::original(&message, &policy);
    for (number, leaf) in message.root.leaves() {
        assert!(
            message
                .part(&number)
                .is_some_and(|part| std::ptr::eq(part, leaf))
        );
    }
    let recent = Context {
        is_recent: true,
        ..Context::default()
    };
    screen_mail(&message, &policy, recent);

    let mail = screen_mail(&message, &policy, released())
        .shown()
        .expect("released mail is shown");
    assert_clean(&mail.text);
    let names = mail.attachments.into_iter().filter_map(|one| one.name);
    for line in names
        .chain([mail.from, mail.subject])
        .chain(mail.to)
        .chain(mail.references)
    {
        assert_clean(&line);
        assert!(!line.contains('\n'), "{line:?}");
    }
});
