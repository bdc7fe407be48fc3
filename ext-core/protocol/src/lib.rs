//! What the agent, the relay and the extension say to each other.
//!
//! The table in [`commands`] is the only list of methods. The CLI, the MCP tools, the OpenAPI
//! document and the command reference are generated from it.

pub mod commands;
mod error;
mod level;
pub mod link;
mod rpc;
mod table;
pub mod values;

pub use commands::{Command, TABLE};
pub use error::{Code, Error};
pub use level::Level;
pub use rpc::{DEFAULT_TIMEOUT_MS, Envelope, MAX_BODY_BYTES, MAX_TIMEOUT_MS, MAX_UPLOAD_BYTES, Reply, Request};
pub use table::{Spec, spec};

/// The version of the relay and of the extension, which ship together.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The relay's port unless `TABLATCH_PORT` moves it.
pub const DEFAULT_PORT: u16 = 7717;
/// The extension's id in every browser. It follows from `key` in the manifest.
pub const EXTENSION_ID: &str = "hifjmldpliiagnncpgijlaflfjoednpb";
