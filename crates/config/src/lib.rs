//! Orga's configuration file.
