//! What hosted servers are reported to answer, and what no server should. All replies are scripted.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use orga_testbed::{Fate, Passage, wire};

use super::*;
use crate::support::{OWNER, ScriptedHttp, each, ics};

const CALENDAR: &str = "<resourcetype><collection/><cal:calendar/></resourcetype>";

fn multistatus(responses: &str) -> String {
    format!(
        "<?xml version='1.0'?>\n<multistatus xmlns='DAV:' \
         xmlns:cal='urn:ietf:params:xml:ns:caldav'>{responses}</multistatus>"
    )
}

fn response(name: &str, status: u16, properties: &str) -> String {
    format!(
        "<response><href>/{PUBLIC}/{name}</href><propstat><prop>{properties}</prop>\
         <status>HTTP/1.1 {status} X</status></propstat></response>"
    )
}

fn item(name: &str, data: &str) -> String {
    let data = format!("<getetag>\"1\"</getetag><cal:calendar-data>{data}</cal:calendar-data>");
    response(name, 200, &data)
}

/// A world whose server follows `script`, and else says that the collection is a calendar.
fn scripted(script: ScriptedHttp) -> World {
    let mut world = World::new();
    let calendar = multistatus(&response("", 200, CALENDAR));
    world.use_scripted_http(script.on("PROPFIND", 207, &[], &calendar));
    world
}

fn reporting(responses: &str) -> ScriptedHttp {
    ScriptedHttp::new().on("REPORT", 207, &[], &multistatus(responses))
}

/// All that was sent from the first `PUT` on.
fn put(world: &World) -> String {
    world.dav().sent().split_once("PUT ").unwrap().1.to_owned()
}

#[test]
fn icloud_wraps_data_in_cdata_and_lists_the_collection_too() {
    let data = ics([event("a").summary("R&D <b> ]]]]><![CDATA[> ok")]).replace('\r', "");
    let own = response("", 404, "<cal:calendar-data/>");
    let world = scripted(reporting(
        &(own + &item("a.ics", &format!("\n<![CDATA[{data}]]>"))),
    ));

    let reply = read(&world, json!({})).ok();

    assert!(text(&reply["events"][0]["summary"]).ends_with("]]> ok"));
    assert_eq!(reply["warnings"], json!([]));
}

#[test]
fn entities_are_joined_with_the_blanks_around_them() {
    let data = ics([event("a").summary("Tea &amp; K&#252;\r\n  &#x63;hen")]).replace('\r', "&#13;");
    let world = scripted(reporting(&item("a.ics", &data)));

    assert_eq!(each(&events(&world), "summary"), ["Tea & Kü chen"]);
}

#[test]
fn icloud_refuses_a_uid_filter_and_needs_an_end() {
    let stored = ics([event("a")]);
    let script = (ScriptedHttp::new().on("prop-filter", 412, &[], ""))
        .on("REPORT", 207, &[], &multistatus(&item("X.ics", &stored)))
        .on("GET /calendar/public/X.ics", 200, &["ETag: \"1\""], &stored)
        .on("PUT", 201, &["ETag: \"2\""], "");
    let world = scripted(script);

    write(&world, "update", json!({"uid": "a", "duration": "2h"})).ok();
    assert!(put(&world).starts_with("/calendar/public/X.ics"));
    assert!(put(&world).contains("DTEND:20260901T120000Z"));

    world.dav().reset();
    write(
        &world,
        "create",
        json!({"summary": "Off", "start": "2026-09-01"}),
    )
    .ok();
    assert!(put(&world).contains("DTEND;VALUE=DATE:20260902"));
}

#[test]
fn nextcloud_names_files_apart_from_uids_and_may_omit_the_etag() {
    let world = world_with_series();
    world.dav().replace("radicale.org", "other.example");
    world.dav().rewrite_text(|reply| {
        if reply.contains("BEGIN:VCALENDAR") {
            reply
        } else {
            reply.replace("ETag:", "X-Gone:")
        }
    });

    let changed = write(&world, "update", split()).ok();

    assert!(world.dav().sent().contains("prop-filter"));
    assert_eq!(events(&world)[3]["etag"], changed["etag"]);
    undo(&world, &changed).ok();
    assert_eq!(starts(&world), MONDAYS);
}

#[test]
fn a_weak_etag_from_a_proxy_is_not_used_as_a_condition() {
    let world = world_with_series();
    world.dav().replace("ETag: \"", "ETag: W/\"");

    let changed = write(&world, "update", split()).ok();
    undo(&world, &changed).ok();

    assert!(!world.dav().sent().contains("if-match: W/"));
    assert_eq!(starts(&world), MONDAYS);
}

#[test]
fn fastmail_and_nextcloud_are_asked_not_to_send_invitations() {
    let world = scripted(ScriptedHttp::new().on("PUT", 201, &["ETag: \"1\""], ""));

    write(&world, "create", dentist()).ok();

    for header in [
        "schedule-reply: F",
        "scheduling-enabled: F",
        "x-nc-scheduling: false",
    ] {
        assert!(put(&world).contains(header), "{header}");
    }
}

#[test]
fn zoho_needs_no_discovery_and_gets_a_hundred_items_at_a_time() {
    let names = (0..250).map(|number| format!("{number}.ics"));
    let tags = names
        .clone()
        .map(|name| response(&name, 200, "<getetag>1</getetag>"));
    let items = names.map(|name| item(&name, &ics([event(&name)])));
    let script = (ScriptedHttp::new())
        .on(
            "calendar-query",
            207,
            &[],
            &multistatus(&tags.collect::<String>()),
        )
        .on(
            "calendar-multiget",
            207,
            &[],
            &multistatus(&items.collect::<String>()),
        );
    let world = scripted(script);

    assert_eq!(
        list(&read(&world, json!({"limit": 300})).ok()["events"]).len(),
        250
    );

    let sent = world.dav().sent();
    let batches = sent.split("<C:calendar-multiget").skip(1);
    let mut sizes = Vec::from_iter(batches.map(|batch| batch.matches("<D:href>").count()));
    sizes.sort();
    assert_eq!(sizes, [50, 100, 100]);
    assert!(!sent.contains("principal") && !sent.contains("well-known"));
}

/// Gives each event in a reply what Zoho gives it, and a stamp that is new with each reply.
fn with_zohos_additions(reply: &str, number: u32) -> String {
    let added = format!(
        "ORGANIZER;CN=Robin:mailto:{OWNER}\r\nCLASS:PUBLIC\r\nX-ZOHO-ID:7\r\nBEGIN:VALARM\r\nACTION:EMAIL\r\n\
         SUMMARY:Soon\r\nDESCRIPTION:Soon\r\nATTENDEE:mailto:{OWNER}\r\nTRIGGER:-PT15M\r\nEND:VALARM\r\nEND:VEVENT"
    );
    let complete = |event: &str| match event.contains("X-ZOHO-ID") {
        true => event.to_owned(),
        false => event.replace("END:VEVENT", &added),
    };
    let restamp = |line: &str| match line.starts_with("DTSTAMP:") {
        true => format!("DTSTAMP:{}0101T000000Z\r\n", 2000 + number),
        false => line.to_owned(),
    };
    let completed: String = reply.split_inclusive("END:VEVENT").map(complete).collect();
    completed.split_inclusive('\n').map(restamp).collect()
}

/// Radicale, with its replies changed to what Zoho is reported to answer.
fn like_zoho() -> World {
    let world = World::new();
    let is_query = Arc::new(AtomicBool::new(false));
    let noted = is_query.clone();
    world.dav().intercept(move |passage| {
        if let Passage::Request(bytes) = passage {
            for (report, is_query) in [("calendar-query", true), ("calendar-multiget", false)] {
                if wire::position(bytes, report).is_some() {
                    noted.store(is_query, Ordering::SeqCst);
                }
            }
        }
        Fate::Pass
    });
    world.dav().replace("radicale.org", "other.example");
    let mut replies = 0;
    world.dav().rewrite_text(move |reply| {
        replies += 1;
        if !reply.contains("BEGIN:VCALENDAR") {
            // A server that changes what it stores gives no ETag for it (RFC 4791, 5.3.4).
            reply.replace("ETag:", "X-Gone:")
        } else if reply.contains("calendar-data") && is_query.load(Ordering::SeqCst) {
            reply.replace("calendar-data", "nothing")
        } else if reply.matches("<response>").count() > 1 {
            format!(
                "{}</multistatus>",
                reply.split("<response>").next().unwrap()
            )
        } else {
            with_zohos_additions(&reply, replies)
        }
    });
    world
}

#[test]
fn the_whole_job_is_done_on_zoho() {
    let world = like_zoho();
    world.put(PUBLIC, "phone.ics", [series()]);
    world.put(PUBLIC, "web.ics", [event("single")]);
    assert_eq!(events(&world)[0]["reminders"], json!(["15m"]));
    let at = |day: &str| json!({"uid": "s", "occurrence": format!("2026-{day} 09:00")});

    let mut history = Vec::new();
    let mut change = |operation, arguments| {
        let before = starts(&world);
        let made = write(&world, operation, arguments).ok();
        history.push((made.clone(), before));
        made
    };
    let made = change("create", with(dentist(), json!({"reminder": ["1h"]})));
    change(
        "update",
        json!({"uid": made["uid"], "etag": made["etag"], "start": "2026-09-03 08:00"}),
    );
    change(
        "update",
        with(at("10-19"), json!({"start": "2026-10-20 11:00"})),
    );
    change("update", split());
    change("delete", at("10-12"));
    change("delete", json!({"uid": "single"}));

    assert_eq!(
        starts(&world),
        ["09-03T08:00", "10-20T11:00", "10-26T10:00", "11-02T10:00"]
    );
    for (made, before) in history.iter().rev() {
        undo(&world, made).ok();
        assert_eq!(&starts(&world), before);
    }
}

#[test]
fn on_zoho_a_lost_answer_is_settled_and_guests_are_still_left_alone() {
    let world = like_zoho();
    world.dav().cut_before_reply(" 201 Created");
    undo(&world, &write(&world, "create", dentist()).ok()).ok();
    assert!(world.stored_events(PUBLIC).is_empty());

    let meeting = event("m").line("ATTENDEE:mailto:dana@example.org");
    world.put(PUBLIC, "m.ics", [meeting]);
    assert_eq!(
        write(&world, "delete", json!({"uid": "m"})).code(),
        "denied"
    );
}

#[test]
fn a_write_that_is_refused_with_a_condition_names_its_cause() {
    for (status, condition, code, cause) in [
        (403, "no-uid-conflict", "conflict", "this UID"),
        (403, "need-privileges", "denied", "right"),
        (409, "max-resource-size", "too_large", "size"),
        (507, "quota-not-exceeded", "upstream_error", "room"),
    ] {
        let body = format!("<error xmlns='DAV:'><{condition}>PINEAPPLE</{condition}></error>");
        let world = scripted(ScriptedHttp::new().on("PUT", status, &[], &body));

        let reply = write(&world, "create", dentist());

        assert_eq!(reply.code(), code);
        assert!(
            reply.message().contains(cause) && !reply.line.contains("PINEAPPLE"),
            "{}",
            reply.line
        );
    }
}

#[test]
fn an_unreadable_item_is_a_warning_and_the_others_still_come() {
    let responses = [
        item("good.ics", &ics([event("good").summary("K~che")])),
        item("junk.ics", "PINEAPPLE"),
        item(
            "timeless.ics",
            &ics([event("timeless").without("DTSTART").without("DTEND")]),
        ),
        response("kept-back.ics", 200, "<getetag>1</getetag>"),
    ];
    let script = (ScriptedHttp::new().on("multiget", 207, &[], &multistatus(""))).on(
        "REPORT",
        207,
        &[],
        &multistatus(&responses.concat()),
    );
    let world = scripted(script);
    let as_latin_1 = |byte| if byte == b'~' { 0xfc } else { byte };
    (world.dav()).rewrite(move |reply| reply.into_iter().map(as_latin_1).collect());

    let reply = read(&world, json!({}));

    assert_eq!(each(&reply.json["events"], "uid"), ["good"]);
    assert_eq!(list(&reply.json["warnings"]).len(), 3, "{}", reply.line);
    assert!(!reply.line.contains("PINEAPPLE"));
}

#[test]
fn a_refusal_or_nonsense_is_an_error_that_quotes_nothing() {
    let whole = multistatus(&item("a.ics", &ics([event("PINEAPPLE")])));
    let truncated = format!(
        "<response><href>/{PUBLIC}/</href><status>HTTP/1.1 507 PINEAPPLE</status></response>"
    );
    let nonsense = [
        String::new(),
        "<html>PINEAPPLE</html>".into(),
        whole.replace("</multistatus>", ""),
        whole.replace("'DAV:'", "'PINEAPPLE'"),
        whole.replace("UID:", "&PINEAPPLE;"),
        whole.replace("\n<multi", "<!DOCTYPE a [<!ENTITY b 'c'>]><multi"),
        whole.replace("<href>/", "<href>https://PINEAPPLE.invalid/"),
        whole.replace("public", "private"),
        whole.replace("200 X", "500 PINEAPPLE"),
        multistatus(&response("", 403, "<cal:calendar-data/>")),
        multistatus(&response("a.ics", 404, "<cal:calendar-data/>")),
        multistatus(&truncated),
        multistatus(&"<a>".repeat(10_000)),
    ];
    let refusals = [
        (400, "upstream_error"),
        (403, "upstream_error"),
        (404, "not_found"),
        (429, "rate_limited"),
        (500, "upstream_error"),
        (503, "unavailable"),
    ];
    let refusals = refusals.map(|(status, code)| (status, whole.clone(), code));
    let nonsense = nonsense.map(|body| (207, body, "upstream_error"));

    for (status, body, code) in refusals.into_iter().chain(nonsense) {
        let world = scripted(ScriptedHttp::new().on("REPORT", status, &[], &body));
        let deleted = write(&world, "delete", json!({"uid": "a"}));
        for reply in [read(&world, json!({})), deleted] {
            assert_eq!(reply.code(), code, "{status} {body}");
            assert!(!reply.line.to_uppercase().contains("PINEAPPLE"));
        }
    }
}

#[test]
fn an_item_past_the_limit_is_not_read_to_its_end() {
    let world = scripted(reporting(&item("a.ics", &"x".repeat(25 << 20))));

    assert_eq!(read(&world, json!({})).code(), "too_large");
}

#[test]
fn no_redirect_and_no_proxy_takes_the_password_elsewhere() {
    let other = World::new();
    let elsewhere = format!("https://localhost:{}/", other.dav().port());
    let location = format!("Location: {elsewhere}");
    let mut world = scripted(ScriptedHttp::new().on("", 307, &[&location], ""));
    for name in ["HTTPS_PROXY", "ALL_PROXY"] {
        world.environment.insert(name.into(), elsewhere.clone());
    }

    assert_eq!(read(&world, json!({})).code(), "upstream_error");
    assert_eq!(write(&world, "create", dentist()).code(), "upstream_error");
    assert_eq!(other.dav().traffic().connections, 0);
}

#[test]
fn a_refused_write_is_told_from_one_that_a_gateway_gave_up_on() {
    for (status, code) in [
        (403, "upstream_error"),
        (412, "conflict"),
        (500, "upstream_error"),
        (504, "outcome_unknown"),
    ] {
        let world = scripted(ScriptedHttp::new().on("PUT", status, &[], ""));
        assert_eq!(write(&world, "create", dentist()).code(), code, "{status}");
    }
}

#[test]
fn an_item_that_the_server_fails_on_takes_no_other_down() {
    let stored = ics([event("good")]);
    let forbidden = format!(
        "<response><href>/{PUBLIC}/private.ics</href><status>HTTP/1.1 403 X</status></response>"
    );
    let responses = [
        response("broken.ics", 500, "<getetag/><cal:calendar-data/>"),
        forbidden,
        item("X.ics", &stored),
    ];
    let script = reporting(&responses.concat())
        .on("GET /calendar/public/X.ics", 200, &["ETag: \"1\""], &stored)
        .on("DELETE", 204, &[], "");
    let world = scripted(script);

    let reply = read(&world, json!({})).ok();

    assert_eq!(each(&reply["events"], "uid"), ["good"]);
    assert_eq!(list(&reply["warnings"]).len(), 2);
    write(&world, "delete", json!({"uid": "good"})).ok();
}
