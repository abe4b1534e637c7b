//! A message as its sender's program and the providers would have written it.

use orga_testbed::Delivery;

use super::writer::Writer;
use super::{Attachment, Kind, Message};
use crate::support::pdf::pdf_of;
use crate::support::{AUTHSERV_ID, Flag, Mail, OWNER};

const FONT: &str = "font-family:Helvetica,Arial,sans-serif;font-size:16px;line-height:24px";

pub fn delivery(message: &Message, writer: &mut Writer) -> Delivery {
    let mut mail = header(message, writer);
    let text = format!("{}\n{}", message.text, message.quote);
    mail = match message.kind {
        Kind::Newsletter => mail.html(&newsletter(message, writer)),
        Kind::Letter | Kind::Sent if writer.chance(0.4) => mail.html(&letter(message)).body(&text),
        _ => mail.body(&text),
    };
    mail = match &message.attachment {
        Some(Attachment::Csv(text)) => mail.attach("figures.csv", "text/csv", text),
        Some(Attachment::Pdf(text)) => {
            let lines = String::from_iter(text.lines().map(|line| format!("({line}) ' ")));
            mail.attach("notes.pdf", "application/pdf", pdf_of(&[&lines], ""))
        }
        Some(Attachment::Picture(bytes)) => {
            let mut picture = vec![0; *bytes];
            writer.rng.fill(&mut picture);
            picture[..4].copy_from_slice(b"\xFF\xD8\xFF\xE0");
            mail.attach("photo.jpg", "image/jpeg", picture)
        }
        None => mail,
    };
    let flags = [
        (!message.is_unread).then_some(Flag::Seen),
        message.is_answered.then_some(Flag::Answered),
    ];
    Delivery {
        bytes: mail.bytes(),
        flags: flags.into_iter().flatten().collect(),
        arrived: Some(message.arrived),
    }
}

fn header(message: &Message, writer: &mut Writer) -> Mail {
    let date = message
        .arrived
        .strftime("%a, %d %b %Y %T +0000")
        .to_string();
    let mut mail = match message.kind {
        Kind::Sent => Mail::default(),
        _ => trace_fields(message, &date, writer),
    };
    mail = (mail.header("From", &message.from.to_string()))
        .to(&message.to.to_string())
        .subject(&message.subject)
        .header("Date", &date)
        .header("Message-ID", &message.id);
    if let Some(cc) = &message.cc {
        mail = mail.header("Cc", &cc.to_string());
    }
    if let Some(parent) = message.references.last() {
        let references = message.references.join("\n ");
        mail = (mail.header("In-Reply-To", parent)).header("References", &references);
    }
    match message.kind {
        Kind::ListPost => mail
            .header("List-Id", "<gardeners.lists.example>")
            .header("List-Post", &format!("<mailto:{}>", message.to.address))
            .header("List-Unsubscribe", "<mailto:gardeners-leave@lists.example>")
            .header("Precedence", "list"),
        Kind::Newsletter => mail
            .header("List-Unsubscribe", &format!("<{}>", link(message, writer)))
            .header("List-Unsubscribe-Post", "List-Unsubscribe=One-Click"),
        _ => mail,
    }
}

/// What the servers on its way added.
fn trace_fields(message: &Message, date: &str, writer: &mut Writer) -> Mail {
    let (sender, domain) = (&message.from.address, message.from.domain());
    let mut received = |from: &str, by: &str| {
        format!(
            "from {from} ({from} [192.0.2.{}])\n\tby {by} with ESMTPS id {}\n\tfor <{OWNER}>\n\t\
             (version=TLS1_3 cipher=TLS_AES_256_GCM_SHA384 bits=256/256);\n\t{date}",
            writer.rng.u8(1..255),
            writer.token(16)
        )
    };
    let relay = format!("mail.{domain}");
    let [last, first] = [received(&relay, AUTHSERV_ID), received(domain, &relay)];
    let results = format!(
        "{AUTHSERV_ID};\n\tdkim=pass header.d={domain} header.s=mail;\n\t\
         spf=pass smtp.mailfrom={sender};\n\tdmarc=pass (p=REJECT) header.from={domain}"
    );
    Mail::default()
        .header("Return-Path", &format!("<{sender}>"))
        .header("Delivered-To", OWNER)
        .header("Authentication-Results", &results)
        .header("Received", &last)
        .header("DKIM-Signature", &signature(&relay, writer))
        .another_header("DKIM-Signature", &signature(domain, writer))
        .another_header("Received", &first)
}

fn signature(domain: &str, writer: &mut Writer) -> String {
    let lines = [70, 68, 68, 68, 68].map(|length| writer.token(length));
    format!(
        "v=1; a=rsa-sha256; c=relaxed/relaxed; d={domain}; s=mail;\n\t\
         h=from:to:cc:subject:date:message-id:mime-version:content-type;\n\tbh={}=;\n\tb={}==",
        writer.token(43),
        lines.join("\n\t ")
    )
}

fn letter(message: &Message) -> String {
    let mut html = format!(
        "<div dir=\"ltr\"><p>{}</p></div>",
        message.text.replace("\n\n", "</p>\n<p>")
    );
    if let Some((attribution, quoted)) = message.quote.trim_start().split_once('\n') {
        let escaped = |line: &str| line.replace('<', "&lt;").replace('>', "&gt;") + "<br>\n";
        html += &format!(
            "\n{}<blockquote style=\"margin:0 0 0 .8ex;border-left:1px solid #ccc\">\n{}</blockquote>",
            escaped(attribution),
            String::from_iter(quoted.lines().map(|line| escaped(&line[2..])))
        );
    }
    html
}

fn newsletter(message: &Message, writer: &mut Writer) -> String {
    let rows = message.text.split("\n\n").map(|paragraph| {
        format!(
            "<tr><td class=\"story\" align=\"left\" style=\"padding:12px 24px;{FONT};color:#333333\">\n\
             <img src=\"{}\" width=\"552\" alt=\"\" style=\"display:block;border:0\">\n\
             <p style=\"margin:0 0 8px\">{paragraph}</p>\n\
             <a href=\"{}\" style=\"color:#0066cc;text-decoration:none\">Read on</a></td></tr>\n",
            link(message, writer),
            link(message, writer)
        )
    });
    format!(
        "<!DOCTYPE html>\n<html><head><meta name=\"viewport\" content=\"width=device-width\">\n\
         <style>body{{margin:0;{FONT}}} table{{border-collapse:collapse}} .story a{{font-weight:bold}}\n\
         @media (max-width:600px){{.page{{width:100%!important}} .story{{padding:8px!important}}}}</style>\n\
         </head><body style=\"background:#f4f4f4\">\n\
         <table class=\"page\" role=\"presentation\" width=\"600\" align=\"center\" bgcolor=\"#ffffff\">\n\
         {}</table></body></html>",
        String::from_iter(rows)
    )
}

fn link(message: &Message, writer: &mut Writer) -> String {
    format!("https://{}/c/{}", message.from.domain(), writer.token(40))
}
