//! Tabs, history, batches, scripts and handovers.

mod batch;
mod handover;
mod script;
mod tabs;
