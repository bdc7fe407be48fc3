//! From the probe's facts to what an agent reads.

pub mod mask;
mod quote;

pub use quote::{clip, fence, quote};
