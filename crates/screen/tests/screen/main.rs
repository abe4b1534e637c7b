//! The screen, tested through its public interface.

mod html;
mod mime;
mod support;
mod text;
