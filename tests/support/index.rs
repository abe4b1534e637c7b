//! Watching mail-read's index.

use super::{World, each, eventually};

impl World {
    /// Waits until the index of every account has all that is on the server now.
    #[track_caller]
    pub fn indexed(&self) {
        // A search has the daemon look at every folder, which `status` does not.
        self.search(&["--all-folders", "--limit", "1"]);
        eventually("every index is complete", || {
            let status = self.wire("mail-read", "status", serde_json::json!({})).ok();
            let indexes = each(&status["accounts"], "index");
            indexes.iter().all(|index| index["complete"] == true)
        });
    }
}
