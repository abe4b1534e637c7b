"""The benchmark's jobs as a one-shot script would do them: peer.py PORT JOB [ARGUMENT...]."""

import email
import email.policy
import imaplib
import os
import ssl
import sys
from datetime import UTC, datetime
from pathlib import Path


def print_messages(imap: imaplib.IMAP4, uids: list[str], section: str) -> None:
    _, parts = imap.uid("FETCH", ",".join(uids), f"(FLAGS BODY.PEEK[{section}])")
    for part in parts:
        if isinstance(part, tuple):
            message = email.message_from_bytes(part[1], policy=email.policy.default)
            body = message.get_body(("plain", "html"))
            print(message["From"], message["Subject"], body and body.get_content())


def mail(port: int, job: str, arguments: list[str]) -> None:
    tls = ssl.create_default_context()
    with imaplib.IMAP4_SSL("localhost", port, ssl_context=tls) as imap:
        imap.login("robin@home.example", os.environ["PEER_PASSWORD"])
        if job == "draft":
            draft = Path("draft.eml").read_bytes()
            print(imap.append("Entw&APw-rfe", r"(\Draft)", None, draft))
            return
        imap.select("INBOX", readonly=True)
        if job == "show":
            print_messages(imap, arguments, "")
            return
        criteria = ["FROM", *arguments] if job == "sender" else ["ALL"]
        _, [found] = imap.uid("SEARCH", *criteria)
        if found:
            print_messages(imap, found.decode().split()[-20:], "HEADER")


def events(port: int, start: str, end: str) -> None:
    # Imported here, so that the mail jobs do not pay for it.
    import caldav

    root = f"https://localhost:{port}/"
    client = caldav.DAVClient(
        root,
        username="calendar",
        password=os.environ["PEER_PASSWORD"],
        ssl_verify_cert=os.environ["SSL_CERT_FILE"],
    )
    found = client.calendar(url=f"{root}calendar/public/").search(
        start=datetime.fromisoformat(start).replace(tzinfo=UTC),
        end=datetime.fromisoformat(end).replace(tzinfo=UTC),
        event=True,
        expand=True,
    )
    for event in found:
        print(event.icalendar_component["DTSTART"].dt)


def main() -> None:
    port, job, *arguments = sys.argv[1:]
    if job == "events":
        events(int(port), *arguments)
    else:
        mail(int(port), job, arguments)


if __name__ == "__main__":
    main()
