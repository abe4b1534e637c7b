//! The skeleton of every Orga daemon.
