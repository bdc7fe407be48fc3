//! The ways in for an agent, all generated from the command table.

mod agent;
pub mod cli;
mod connection;
pub mod input;
pub mod mcp;
pub mod openapi;
pub mod output;
mod params;
#[cfg(test)]
mod reference;

pub use connection::{Connection, stop};
