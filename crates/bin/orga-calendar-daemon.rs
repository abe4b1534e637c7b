//! `orga-calendar-daemon`

fn main() -> std::process::ExitCode {
    orga_daemon::main::<orga_calendar::Calendars>()
}
