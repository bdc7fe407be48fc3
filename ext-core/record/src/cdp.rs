//! The parts of the DevTools Protocol's messages that are used.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

/// Declares structs whose members have camel-case names and may all be absent.
macro_rules! messages {
    ($($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Clone, Debug, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$meta])* pub $field: $type),* }
    )*};
}

pub type Headers = BTreeMap<String, String>;

messages! {
    Frame { id: String, parent_id: Option<String>, loader_id: String, url: String, security_origin: String }
    FrameTree { frame: Frame, child_frames: Vec<FrameTree> }
    FrameTreeAnswer { frame_tree: FrameTree }
    FrameNavigated { frame: Frame }
    FrameChanged { frame_id: String, parent_frame_id: Option<String>, url: String, reason: String }

    TargetInfo { target_id: String, r#type: String, url: String, parent_frame_id: Option<String> }
    TargetChanged { session_id: String, target_info: TargetInfo }

    ContextOwner { frame_id: String, is_default: bool }
    Context { id: i64, origin: String, aux_data: Option<ContextOwner> }
    ContextCreated { context: Context }
    ContextDestroyed { execution_context_id: i64 }

    PropertyPreview { name: String, r#type: String, subtype: String, value: String }
    EntryPreview { key: Option<Preview>, value: Preview }
    Preview {
        r#type: String,
        description: String,
        overflow: bool,
        properties: Vec<PropertyPreview>,
        entries: Vec<EntryPreview>,
    }
    RemoteObject {
        r#type: String,
        subtype: String,
        value: Value,
        description: Option<String>,
        object_id: Option<String>,
        preview: Option<Preview>,
    }
    Property { name: String, enumerable: bool, value: Option<RemoteObject> }
    Properties { result: Vec<Property> }

    CallFrame { function_name: String, url: String, line_number: i64, column_number: i64 }
    StackTrace { call_frames: Vec<CallFrame> }
    ConsoleCall {
        r#type: String,
        args: Vec<RemoteObject>,
        execution_context_id: i64,
        timestamp: f64,
        stack_trace: StackTrace,
    }
    ExceptionDetails {
        text: String,
        url: String,
        line_number: i64,
        column_number: i64,
        stack_trace: StackTrace,
        exception: Option<RemoteObject>,
        execution_context_id: i64,
    }
    Exception { timestamp: f64, exception_details: ExceptionDetails }
    LogEntry {
        source: String,
        level: String,
        text: String,
        timestamp: f64,
        url: String,
        network_request_id: Option<String>,
    }
    Logged { entry: LogEntry }

    Request { url: String, method: String, headers: Headers, post_data: Option<String>, has_post_data: bool }
    Response { status: u16, headers: Headers, from_disk_cache: bool }
    RequestSent {
        request_id: String,
        loader_id: String,
        #[serde(rename = "documentURL")]
        document_url: String,
        frame_id: Option<String>,
        r#type: String,
        request: Request,
        redirect_response: Option<Response>,
        timestamp: f64,
    }
    CorsError { cors_error: String }
    RequestChanged {
        request_id: String,
        timestamp: f64,
        url: String,
        response: Response,
        encoded_data_length: f64,
        error_text: String,
        canceled: bool,
        blocked_reason: Option<String>,
        cors_error_status: Option<CorsError>,
    }
    Body { #[serde(alias = "postData")] body: String, base64_encoded: bool }
}
