//! The renderer and the sanitizer, tested through the public interface.

mod render;
mod sanitize;
