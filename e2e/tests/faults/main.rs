//! Parts that die, freeze, restart or misbehave.

mod connection;
mod limits;

use std::process::Command;

use tablatch_e2e::Output;

#[test]
fn a_short_soak() {
    let mut soak = Command::new(env!("CARGO_BIN_EXE_soak"));
    Output::of(soak.args(["--commands", "800", "--agents", "6", "--fault-every", "70", "--seed", "7"]), "").ok();
}
