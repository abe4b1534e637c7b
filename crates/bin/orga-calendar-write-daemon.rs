//! `orga-calendar-write-daemon`

fn main() -> std::process::ExitCode {
    orga_daemon::main::<orga_calendar_write::CalendarWrite>()
}
