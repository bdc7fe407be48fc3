//! `upload`: files as bytes, for an input, a chooser or a drop zone.

use base64::{Engine, engine::general_purpose::STANDARD};
use futures::FutureExt;
use serde::Deserialize;
use serde_json::json;
use tablatch_page::quote;
use tablatch_protocol::{Code, Error, Level, MAX_UPLOAD_BYTES, Reply, commands::Upload, values::File};

use super::{action::Action, aim, field, fill::rejected, hands::unless_gone};
use crate::{
    Result,
    chrome::Json,
    gate::Permit,
    view::{self, Element},
};

const MAX_FILES: usize = 100;
/// Base64 characters in one message to the probe. A multiple of four, so each part decodes alone.
const PARCEL: usize = 4 << 20;

/// The types that pages check for. Any other file has none, as in the browser.
const TYPES: &str = "txt text/plain md text/markdown csv text/csv html text/html css text/css js text/javascript \
    xml text/xml json application/json pdf application/pdf zip application/zip gz application/gzip \
    png image/png jpg image/jpeg jpeg image/jpeg gif image/gif webp image/webp avif image/avif svg image/svg+xml \
    mp3 audio/mpeg wav audio/wav mp4 video/mp4 webm video/webm mov video/quicktime doc application/msword \
    xls application/vnd.ms-excel docx application/vnd.openxmlformats-officedocument.wordprocessingml.document \
    xlsx application/vnd.openxmlformats-officedocument.spreadsheetml.sheet \
    pptx application/vnd.openxmlformats-officedocument.presentationml.presentation";

#[derive(Deserialize)]
struct Input {
    multiple: bool,
    accept: String,
    disabled: bool,
}

fn media_type(file: &File) -> &str {
    let extension = file.name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let known = || TYPES.split(' ').skip_while(|word| !word.eq_ignore_ascii_case(extension)).nth(1);
    file.mime.as_deref().or_else(known).unwrap_or_default()
}

/// Checks a file and leaves its base64 on one line. Returns its size.
fn measure(file: &mut File) -> Result<usize> {
    let name = quote(&file.name, 80);
    if file.name.is_empty() || file.name.len() > 255 || file.name.contains(['/', '\\']) {
        return Err(Error::new(
            Code::BadRequest,
            format!("{name} is not a file's name: it needs 1 to 255 bytes and no folder"),
        ));
    }
    if file.base64.contains('\n') || file.base64.contains(' ') {
        file.base64.retain(|c| !c.is_ascii_whitespace());
    }
    let sizes = file.base64.as_bytes().chunks(PARCEL).map(|part| STANDARD.decode(part).map(|bytes| bytes.len()));
    sizes
        .sum::<Result<_, _>>()
        .map_err(|_| Error::new(Code::BadRequest, format!("the content of {name} is not base64")))
}

pub async fn upload(permit: &Permit, Upload { target, mut files, .. }: Upload) -> Result<Reply> {
    if !(1..=MAX_FILES).contains(&files.len()) {
        return Err(Error::new(Code::BadRequest, format!("upload takes 1 to {MAX_FILES} files")));
    }
    let sizes: Vec<usize> = files.iter_mut().map(measure).collect::<Result<_>>()?;
    if sizes.iter().sum::<usize>() > MAX_UPLOAD_BYTES {
        return Err(Error::new(Code::TooLarge, "the files may be up to 50 MB in all"));
    }
    let action = Action::new(permit);
    let work = async {
        let element = view::resolve(permit, &target, Level::Act).await?;
        let name = aim::name(&element, &target);
        let is_input = takes(&action, &element, &name, &files).await?;
        let listing = files.iter().map(|file| file.name.clone()).zip(sizes.iter().copied()).collect();
        let payload = Vec::from_iter(files.iter().flat_map(|file| [&file.name, media_type(file), &file.base64]));
        field::confirm(&element, element.node, listing, &payload).await?;
        action.attempts(format!("was giving files to {name}"));
        if !is_input {
            action.click(&element).await?;
            takes(&action, &element, &name, &files).await?;
        }
        for (index, file) in files.iter().enumerate() {
            for start in (0..file.base64.len().max(1)).step_by(PARCEL) {
                let part = &file.base64[start..file.base64.len().min(start + PARCEL)];
                element
                    .permit
                    .probe::<Json>("parcel", json!({ "file": index, "first": index + start == 0, "base64": part }))
                    .await?;
            }
        }
        action.ready(&element.permit).await?;
        let kinds = Vec::from_iter(files.iter().map(|file| json!({ "name": file.name, "type": media_type(file) })));
        if unless_gone(element.permit.probe("deliver", json!({ "node": element.node, "files": kinds })).await)?
            == Some(false)
        {
            return Err(rejected(format!("{name} was clicked, and neither opened a file chooser nor took a drop"))
                .hint("name the file input itself; a selector such as input[type=file] reaches a hidden one"));
        }
        let given = files.iter().zip(&sizes).map(|(file, size)| format!("{} ({size} bytes)", quote(&file.name, 80)));
        Ok(format!("gave {} to {name}", Vec::from_iter(given).join(", ")))
    };
    action.run(work.boxed_local()).await
}

/// Whether the element stands for a file input. Fails if that input cannot take so many files.
async fn takes(action: &Action, element: &Element, name: &str, files: &[File]) -> Result<bool> {
    match element.permit.probe("fileInput", json!({ "node": element.node })).await? {
        Some(Input { disabled: true, .. }) => Err(Error::new(Code::Disabled, format!("{name} is disabled"))),
        Some(Input { multiple: false, .. }) if files.len() > 1 => {
            Err(rejected(format!("{name} takes one file at a time")))
        }
        Some(Input { accept, .. }) => {
            if !files.iter().all(|file| is_accepted(file, &accept)) {
                action.note("the field asks for another type of file, so the site may turn this away");
            }
            Ok(true)
        }
        None => Ok(false),
    }
}

/// `accept` lists endings and media types, as in `.pdf,image/*`. It only advises, as it does a person.
fn is_accepted(file: &File, accept: &str) -> bool {
    let (name, kind) = (file.name.to_lowercase(), media_type(file));
    let fits = |wanted: &str| match wanted.strip_suffix('*') {
        Some(family) => family == "*/" || kind.starts_with(family),
        None => kind == wanted || name.ends_with(wanted),
    };
    accept.to_lowercase().split(',').map(str::trim).any(fits)
}
