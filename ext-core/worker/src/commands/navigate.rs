use crate::{Result, call::Call};
use std::rc::Rc;
use tablatch_protocol::{Code, Error, Reply, commands::Open};
pub async fn open(_call: &Rc<Call>, _open: Open) -> Result<Reply> {
    Err(Error::new(Code::Internal, "open is not built yet"))
}
