//! What a tab logs and requests while the debugger is attached.

use tablatch_protocol::{Code, Error, Reply, commands};

use crate::{Result, gate::Permit};

pub async fn console(_permit: &Permit, _params: commands::Console) -> Result<Reply> {
    Err(Error::new(Code::Internal, "console is not built yet"))
}

pub async fn network(_permit: &Permit, _params: commands::Network) -> Result<Reply> {
    Err(Error::new(Code::Internal, "network is not built yet"))
}

pub fn start() {}
