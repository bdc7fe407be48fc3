//! The commands that send input to a page.

use tablatch_protocol::{Code, Error, Reply, commands};

use crate::{Result, gate::Permit};

pub async fn click(_permit: &Permit, _params: commands::Click) -> Result<Reply> {
    Err(Error::new(Code::Internal, "click is not built yet"))
}

pub async fn hover(_permit: &Permit, _params: commands::Hover) -> Result<Reply> {
    Err(Error::new(Code::Internal, "hover is not built yet"))
}

pub async fn drag(_permit: &Permit, _params: commands::Drag) -> Result<Reply> {
    Err(Error::new(Code::Internal, "drag is not built yet"))
}

pub async fn fill(_permit: &Permit, _params: commands::Fill) -> Result<Reply> {
    Err(Error::new(Code::Internal, "fill is not built yet"))
}

pub async fn select(_permit: &Permit, _params: commands::Select) -> Result<Reply> {
    Err(Error::new(Code::Internal, "select is not built yet"))
}

pub async fn type_text(_permit: &Permit, _params: commands::Type) -> Result<Reply> {
    Err(Error::new(Code::Internal, "type_text is not built yet"))
}

pub async fn press(_permit: &Permit, _params: commands::Press) -> Result<Reply> {
    Err(Error::new(Code::Internal, "press is not built yet"))
}

pub async fn dialog(_permit: &Permit, _params: commands::Dialog) -> Result<Reply> {
    Err(Error::new(Code::Internal, "dialog is not built yet"))
}

pub async fn emulate(_permit: &Permit, _params: commands::Emulate) -> Result<Reply> {
    Err(Error::new(Code::Internal, "emulate is not built yet"))
}

pub async fn upload(_permit: &Permit, _params: commands::Upload) -> Result<Reply> {
    Err(Error::new(Code::Internal, "upload is not built yet"))
}

pub fn start() {}
