//! From the probe's facts to what an agent reads.
//!
//! [`Facts`] from each frame become one [`Tree`], with roles worked out and addresses masked. An
//! [`Item`] names one element of it. [`outline`] prunes the tree to lines, which [`layout`] cuts to
//! size, [`diff`] compares and [`find`] searches; [`prose`] and [`table`] write it out as a document.
//!
//! Nothing here recurses on the page's depth: a page can nest deeper than the Wasm stack.

mod controls;
pub mod diff;
mod facts;
pub mod find;
mod guess;
mod item;
pub mod layout;
pub mod mask;
mod name;
pub mod outline;
pub mod prose;
mod quote;
mod role;
pub mod search;
mod selector;
pub mod table;
pub mod target;
mod tree;
mod words;

pub use facts::{Facts, Handle};
pub use item::Item;
pub use quote::{clip, fence, quote};
pub use tree::Tree;
