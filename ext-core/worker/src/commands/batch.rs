use crate::call::Call;
use std::rc::Rc;
use tablatch_protocol::{Code, Envelope, Error, commands::Batch};
pub async fn run(_call: &Rc<Call>, _batch: Batch) -> Envelope {
    Error::new(Code::Internal, "batch is not built yet").into()
}
