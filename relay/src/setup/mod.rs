//! Getting the extension into a browser.

pub mod extension;
pub mod install;
pub mod launch;
