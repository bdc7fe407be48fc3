use std::rc::Rc;
use tablatch_protocol::{Code, Reply, Error, commands::Open};
use crate::{Result, call::Call};
pub async fn open(_call: &Rc<Call>, _open: Open) -> Result<Reply> { Err(Error::new(Code::Internal, "open is not built yet")) }
