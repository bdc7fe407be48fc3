//! The ways in for an agent, all generated from the command table.

mod agent;
pub mod cli;
mod connection;
pub mod input;
pub mod output;
mod params;

pub use connection::{Connection, stop};
