//! Orga's thin clients.
