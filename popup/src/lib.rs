//! The extension's popup and settings page.
