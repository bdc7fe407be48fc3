//! Getting the extension into a browser.

pub mod doctor;
pub mod extension;
pub mod install;
pub mod launch;
pub mod skill;
