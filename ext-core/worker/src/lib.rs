//! The extension's service worker.
