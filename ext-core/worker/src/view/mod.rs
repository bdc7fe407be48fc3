//! A tab as the agent sees it: its frames put together, with refs.

mod frames;
mod look;
mod pages;
mod places;
mod reading;
mod refs;
mod resolve;
mod snapshot;

pub use frames::{PATIENCE_MS, enter, readable as readable_frames};
pub use look::Look;
pub use pages::{Body, first_page, page_after};
pub use places::{Rect, labels, rect_of};
pub use reading::Reading;
pub use refs::{handle_in, is_ref, tab_of};
pub use resolve::{Element, describe, focused, request_frame, resolve};
pub use snapshot::{snapshot, window};
