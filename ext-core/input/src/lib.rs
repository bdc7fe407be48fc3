//! The part of acting that needs no browser: keys, strokes, values, and what to wait for.

mod activity;
mod key;
mod stroke;
pub mod value;

pub use activity::{Activity, Pending};
pub use key::{ALT, CONTROL, Chord, META, SHIFT};
pub use stroke::{Mouse, MouseButton, Point, Stroke};
