//! The relay: carries an agent's JSON to the extension.
