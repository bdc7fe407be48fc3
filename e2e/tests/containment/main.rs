//! The rules hold on every route. Each test judges by what the fixture site recorded.

mod fence;
mod frames;
mod hold;
mod markers;
mod races;
mod trust;
