//! The commands that photograph or print a page.

use tablatch_protocol::{Code, Error, Reply, commands};

use crate::{Result, gate::Permit};

pub async fn screenshot(_permit: &Permit, _params: commands::Screenshot) -> Result<Reply> {
    Err(Error::new(Code::Internal, "screenshot is not built yet"))
}

pub async fn pdf(_permit: &Permit, _params: commands::Pdf) -> Result<Reply> {
    Err(Error::new(Code::Internal, "pdf is not built yet"))
}
