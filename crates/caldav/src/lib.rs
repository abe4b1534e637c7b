//! CalDAV sessions and read requests.
