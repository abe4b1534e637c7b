//! Whether an agent can become root without a password, and so read every credential.

use super::daemon::USE_SUDO;
use super::finding::{Finding, Topic};
use super::machine::{Caller, Sudo};
use crate::output::shell_word;

/// Members of these can mount or rewrite the system's disk.
const AS_GOOD_AS_ROOT: [&str; 7] = [
    "docker",
    "podman",
    "lxd",
    "incus-admin",
    "libvirt",
    "libvirtd",
    "disk",
];
const OWN_USER: &str = "or give the agent a user of its own.";

/// What sudo lets a user do, from least to most.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Grant {
    Nothing,
    WithPassword,
    SomeWithout,
    AllWithout,
}

pub fn judge(caller: &Caller) -> Option<Finding> {
    caller.is_agent.then(|| agent(caller))
}

fn agent(agent: &Caller) -> Finding {
    let (topic, name) = (Topic::new("root", &agent.name), shell_word(&agent.name));
    let exposed = |how: &str, fix: &str| {
        let message = format!("can become root {how}, and so read every password");
        topic.failure(message, format!("{fix}, {OWN_USER}"))
    };
    if let Some(group) = (agent.groups.iter()).find(|group| AS_GOOD_AS_ROOT.contains(&&***group)) {
        let fix =
            format!("Run `sudo gpasswd --delete {name} {group}` and end that user's sessions");
        return exposed(&format!("through the group `{group}`"), &fix);
    }
    let doas = agent.doas.lines().map(|rule| doas_grant(rule, agent)).max();
    if doas == Some(Grant::AllWithout) {
        return exposed("through doas", "Take `nopass` out of /etc/doas.conf");
    }
    let grant = match &agent.sudo {
        Sudo::Rules(listing) => sudo_grant(listing),
        Sudo::NotInstalled => Grant::Nothing,
        Sudo::Unknown => {
            return topic
                .skipped("sudo's rules could not be listed")
                .fix(USE_SUDO);
        }
    };
    match grant {
        Grant::Nothing if doas > Some(Grant::Nothing) => topic.warning("can use doas").fix(
            format!("Make sure that no rule in /etc/doas.conf lets it read any file, {OWN_USER}"),
        ),
        Grant::Nothing => topic.ok("has no way to root through sudo, doas or a known group"),
        Grant::WithPassword => topic
            .warning("can use sudo with a password, which sudo remembers for a while")
            .fix(format!(
                "Use sudo only in a terminal that the agent is not in, {OWN_USER}"
            )),
        Grant::SomeWithout => topic
            .warning("can run some commands through sudo without a password")
            .fix(format!(
                "Make sure that none in `sudo -l -U {name}` can read or write any file."
            )),
        Grant::AllWithout => exposed(
            "through sudo without a password",
            &format!("Remove the rule that `sudo -l -U {name}` shows"),
        ),
    }
}

/// A rule reads `(RUN AS) TAG: COMMAND, TAG: COMMAND`, and a tag holds until its opposite.
fn sudo_grant(listing: &str) -> Grant {
    let never_asks = listing.contains("!authenticate");
    let rules = listing
        .lines()
        .filter_map(|line| line.trim().strip_prefix('(')?.split_once(')'));
    let mut most = Grant::Nothing;
    for (run_as, commands) in rules {
        let users = run_as.split(':').next().unwrap_or_default().split(',');
        let is_root = users
            .map(str::trim)
            .any(|user| ["ALL", "root", "#0"].contains(&user));
        let mut is_free = never_asks;
        for command in commands.split(',') {
            is_free = command.contains("NOPASSWD:") || (is_free && !command.contains("PASSWD:"));
            let is_all = is_root && command.rsplit(':').next().map(str::trim) == Some("ALL");
            most = most.max(match (is_free, is_all) {
                (true, true) => Grant::AllWithout,
                (true, false) => Grant::SomeWithout,
                (false, _) => Grant::WithPassword,
            });
        }
    }
    most
}

/// A rule reads `permit [OPTION…] USER|:GROUP [as TARGET] [cmd COMMAND…]`.
fn doas_grant(rule: &str, agent: &Caller) -> Grant {
    let rule = rule.split('#').next().unwrap_or_default();
    let words = Vec::from_iter(rule.split_whitespace());
    let command = words.iter().position(|word| *word == "cmd");
    let who = match words[..command.unwrap_or(words.len())] {
        ["permit", .., who, "as", "root"] => who,
        [.., "as", _] => return Grant::Nothing,
        ["permit", .., who] => who,
        _ => return Grant::Nothing,
    };
    let is_them = match who.strip_prefix(':') {
        Some(group) => agent.groups.iter().any(|own| own == group),
        None => who == agent.name,
    };
    match (is_them, words.contains(&"nopass"), command) {
        (false, ..) => Grant::Nothing,
        (true, false, _) => Grant::WithPassword,
        (true, true, Some(_)) => Grant::SomeWithout,
        (true, true, None) => Grant::AllWithout,
    }
}
