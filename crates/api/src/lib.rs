//! Each of Orga's operations, defined once.
