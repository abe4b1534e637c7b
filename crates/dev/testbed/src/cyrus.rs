//! A private Cyrus, which serves IMAP, and CalDAV with scheduling.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::installation::{Installation, run};
use crate::site::Site;
use crate::{Login, MailApp, MailSink, Port, Process};

#[derive(Debug)]
pub(crate) struct Cyrus {
    // Declared first, so that it has ended when its folder is removed.
    _master: Process,
    _installation: Installation,
    pub(crate) imap: Port,
    pub(crate) http: Port,
}

impl Cyrus {
    /// Starts one with a single account. `settings` are more lines for `imapd.conf`.
    pub(crate) fn start(login: &Login, sink: &MailSink, settings: &str) -> io::Result<Self> {
        let installation = Installation::of("cyrus")?;
        let (site, imap, http) = (&installation.site, Port::reserve()?, Port::reserve()?);
        let root = site.path();
        site.create_folders(&["state", "state/db", "state/socket", "mail"])?;
        site.write("imapd.conf", &(imapd_conf(site, sink) + settings))?;
        let programs = installation.find("usr/lib/cyrus/bin")?;
        site.write("cyrus.conf", &cyrus_conf(root, &programs, &imap, &http))?;

        let plugins = installation.find("usr/lib/*/sasl2")?;
        site.write("password", &login.password)?;
        run(installation
            .command("usr/sbin/saslpasswd2")?
            .args(["-c", "-p", "-f", "passwords", &login.user])
            .env("SASL_PATH", &plugins)
            .stdin(File::open(root.join("password"))?))?;

        let mut command = installation.command("usr/lib/cyrus/bin/master")?;
        command.arg("-D").env("SASL_PATH", &plugins);
        for (flag, file) in [("-C", "imapd.conf"), ("-M", "cyrus.conf"), ("-p", "pid")] {
            command.arg(flag).arg(root.join(file));
        }
        let is_ready = || imap.is_listening() && http.is_listening();
        let master = installation.start("Cyrus", &mut command, is_ready)?;
        // CalDAV fails until there is an INBOX. Cyrus creates it after it has answered a login.
        MailApp::connect(imap.number(), login)
            .and_then(|mut app| app.select("INBOX"))
            .map_err(|error| master.failure(&format!("takes no login ({error})")))?;
        Ok(Self {
            _master: master,
            _installation: installation,
            imap,
            http,
        })
    }
}

/// Without `idled`, IDLE polls. Without an age limit, guests hear of past events too.
fn imapd_conf(site: &Site, sink: &MailSink) -> String {
    let (root, user, smtp) = (site.path().display(), &site.user.name, sink.port());
    format!(
        "\
cyrus_user: {user}
servername: localhost
configdirectory: {root}/state
defaultpartition: default
partition-default: {root}/mail
sievedir: {root}/sieve
temp_path: {root}
virtdomains: userid
autocreate_quota: 0
allowplaintext: yes
sasl_mech_list: PLAIN
sasl_pwcheck_method: auxprop
sasl_sasldb_path: {root}/passwords
imapidlepoll: 1
httpmodules: caldav
caldav_historical_age: -1
smtp_backend: host
smtp_host: 127.0.0.1:{smtp}
"
    )
}

fn cyrus_conf(root: &Path, programs: &Path, imap: &Port, http: &Port) -> String {
    let command = |name| {
        format!(
            "{}/{name} -C {}/imapd.conf",
            programs.display(),
            root.display()
        )
    };
    let [recover, imapd, httpd] = ["ctl_cyrusdb", "imapd", "httpd"].map(command);
    let (imap, http) = (imap.number(), http.number());
    format!(
        r#"START {{
  recover cmd="{recover} -r"
}}
SERVICES {{
  imap cmd="{imapd}" proto="tcp4" listen="127.0.0.1:{imap}"
  http cmd="{httpd}" proto="tcp4" listen="127.0.0.1:{http}"
}}
"#
    )
}
