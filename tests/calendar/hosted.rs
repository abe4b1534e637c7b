//! What hosted servers are reported to answer, and what no server should. All replies are scripted.

use super::*;
use crate::support::{ScriptedHttp, each, ics};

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
