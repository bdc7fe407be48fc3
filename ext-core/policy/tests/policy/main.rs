//! The policy's examples and laws.

#![allow(clippy::unwrap_used, clippy::panic)]

mod decisions;
mod files;
mod laws;
mod requests;
mod shares;
mod sites;
mod storage;
mod world;
