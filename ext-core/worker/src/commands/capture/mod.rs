//! The commands that photograph or print a page.

mod cover;
mod holders;
mod screenshot;

pub use screenshot::screenshot;
use serde::Deserialize;
use serde_json::json;
use tablatch_protocol::{Code, Error, MAX_UPLOAD_BYTES, Reply, commands};

use crate::{Result, gate::Permit};

/// A file in base64, as the debugger gives it.
#[derive(Deserialize)]
struct Data {
    data: String,
}

pub async fn pdf(permit: &Permit, _params: commands::Pdf) -> Result<Reply> {
    let session = permit.debugger().await?;
    // Tags would carry the accessibility tree, which holds what the cover hides.
    let how = json!({ "printBackground": true, "preferCSSPageSize": true, "generateTaggedPDF": false });
    let print = async || session.send("Page.printToPDF", how.clone()).await;
    let (Data { data }, masked) = cover::covered(permit, cover::Medium::Print, print).await?;
    let bytes = data.len() / 4 * 3;
    if bytes > MAX_UPLOAD_BYTES {
        let message = format!("the PDF is over {} MB", MAX_UPLOAD_BYTES >> 20);
        return Err(Error::new(Code::TooLarge, message).hint("use text for the content"));
    }
    let text = format!("PDF, {} kB", bytes.div_ceil(1_000));
    Ok(file_reply(text, masked, data, "application/pdf"))
}

fn file_reply(mut text: String, masked: usize, base64: String, mime: &str) -> Reply {
    if masked > 0 {
        text += &format!("; {masked} masked (secret fields, frames without access)");
    }
    Reply::new(text).with("base64", base64).with("mime", mime).with("masked", masked)
}
