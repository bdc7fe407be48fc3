//! `chrome.storage`.

use std::{collections::BTreeMap, future::Future};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Failure;

#[derive(Clone, Copy)]
pub enum Area {
    /// Kept for good.
    Local,
    /// Outlives the worker, but not the browser's run or a reload of the extension.
    Session,
}

impl Area {
    fn path(self, function: &str) -> String {
        match self {
            Self::Local => format!("storage.local.{function}"),
            Self::Session => format!("storage.session.{function}"),
        }
    }

    /// `None` when nothing is stored; a failure when what is stored is not a `T`.
    pub async fn get<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>, Failure> {
        let mut found: BTreeMap<String, super::Json> = super::call(&self.path("get"), json!([key])).await?;
        let value = found.remove(key).map(|value| serde_wasm_bindgen::from_value(value.0));
        Ok(value.transpose()?)
    }

    /// Writes start at once and land in order.
    pub fn set(self, key: &str, value: Value) -> impl Future<Output = Result<(), Failure>> + use<> {
        super::run(&self.path("set"), json!([{ key: value }]))
    }
}

/// Local storage is open to content scripts, and so to a subverted renderer, until it is closed.
pub async fn close_to_content_scripts() -> Result<(), Failure> {
    super::run("storage.local.setAccessLevel", json!([{ "accessLevel": "TRUSTED_CONTEXTS" }])).await
}
