//! The commands that read a page.

use tablatch_protocol::{Code, Error, Reply, commands};

use crate::{Result, gate::Permit};

pub async fn snapshot(_permit: &Permit, _params: commands::Snapshot) -> Result<Reply> {
    Err(Error::new(Code::Internal, "snapshot is not built yet"))
}

pub async fn find(_permit: &Permit, _params: commands::Find) -> Result<Reply> {
    Err(Error::new(Code::Internal, "find is not built yet"))
}

pub async fn text(_permit: &Permit, _params: commands::Text) -> Result<Reply> {
    Err(Error::new(Code::Internal, "text is not built yet"))
}

pub async fn wait(_permit: &Permit, _params: commands::Wait) -> Result<Reply> {
    Err(Error::new(Code::Internal, "wait is not built yet"))
}

pub async fn scroll(_permit: &Permit, _params: commands::Scroll) -> Result<Reply> {
    Err(Error::new(Code::Internal, "scroll is not built yet"))
}
