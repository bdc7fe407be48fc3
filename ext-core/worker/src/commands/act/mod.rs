//! The commands that send input to a page, and what their replies say of the effects.

mod action;
mod aim;
mod choose;
mod dialog;
mod download;
mod drag;
mod emulate;
mod field;
mod fill;
mod hands;
mod keyboard;
mod pointer;
mod report;
mod settle;
mod upload;
mod watch;

pub use action::{keep_drawing, with_effects, with_navigation};
pub use choose::select;
pub use dialog::{dialog, dialog_open, dismiss_dialog};
pub use drag::drag;
pub use emulate::emulate;
pub use fill::fill;
pub use keyboard::{press, type_text};
pub use pointer::{click, hover};
pub use upload::upload;

pub fn start() {
    dialog::start();
    emulate::start();
}
