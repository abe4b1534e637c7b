//! The renderer and the sanitizer, tested through the public interface.

mod meaning;
mod render;
mod sanitize;
