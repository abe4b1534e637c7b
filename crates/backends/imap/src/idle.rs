//! Waiting for new mail.

use std::pin::pin;
use std::time::Duration;

use orga_api::Result;

use crate::{Command, FolderName, Pipeline, Session};

/// Servers end an IDLE after 30 minutes, and some much sooner.
const RENEW_AFTER: Duration = Duration::from_secs(5 * 60);
const POLL_WITHOUT_IDLE: Duration = Duration::from_secs(10);

impl Session {
    /// Waits until the folder's UIDNEXT is no longer `uid_next`, which gives true, or until `stop`
    /// ends. Either way the session can be used again.
    pub async fn await_mail(
        &mut self,
        folder: &FolderName,
        uid_next: u32,
        stop: impl Future<Output = ()>,
    ) -> Result<bool> {
        let mut stop = pin!(stop);
        loop {
            if self.run_pipeline(Pipeline::new(folder)).await?.uid_next != uid_next {
                return Ok(true);
            }
            let is_idling = self.has("IDLE") && self.start_idle().await?;
            let pause = if is_idling {
                RENEW_AFTER
            } else {
                POLL_WITHOUT_IDLE
            };
            let is_stopped = tokio::select! {
                exists = self.next_exists(), if is_idling => exists.map(|()| false)?,
                () = tokio::time::sleep(pause) => false,
                () = &mut stop => true,
            };
            if self.is_waiting() {
                self.send_line("DONE", None);
                self.finish().await?;
            }
            if is_stopped {
                return Ok(false);
            }
        }
    }

    async fn start_idle(&mut self) -> Result<bool> {
        self.begin(0);
        self.send(&Command::new("IDLE")).await?;
        self.may_go_on().await
    }

    /// Ends when the server announces a message, or ends the IDLE itself.
    async fn next_exists(&mut self) -> Result<()> {
        while self.is_waiting() && self.latest().is_some_and(|answer| answer.exists.is_none()) {
            self.receive().await?;
        }
        Ok(())
    }
}
