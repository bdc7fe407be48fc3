//! The fixture site. It answers to every `*.localhost` name, which gives a test many sites.
//!
//! A path is served by the test's own route if there is one; else `/rust/…` by the toolchain's
//! documentation, pages that we did not write; else by the file in `e2e/fixtures/`, where `./dev`
//! also builds each area's npm bundle into `<area>/dist/`.

use std::{
    collections::HashMap,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::{Arc, LazyLock, Mutex},
    thread,
    time::Duration,
};

use percent_encoding::percent_decode_str;
use tiny_http::{Header, Server};

use crate::{repo, until};

static RUST_DOCS: LazyLock<PathBuf> = LazyLock::new(|| {
    env::var_os("TABLATCH_RUST_DOCS").map(PathBuf::from).unwrap_or_else(|| {
        let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output().unwrap().stdout;
        Path::new(String::from_utf8(sysroot).unwrap().trim()).join("share/doc/rust/html")
    })
});

/// A request that reached the site.
#[derive(Clone, Debug)]
pub struct Hit {
    pub method: String,
    /// Without the port, such as `shop.localhost`.
    pub host: String,
    /// Without the query.
    pub path: String,
    pub query: String,
    /// Names are in lower case. An attempt at a WebSocket has `upgrade`.
    pub headers: HashMap<String, String>,
    pub body: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    delay: Duration,
}

impl Response {
    pub fn new(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: Vec::new(), body: body.into(), delay: Duration::ZERO }
            .header("Content-Type", content_type)
    }

    /// A page in standards mode.
    pub fn html(html: &str) -> Self {
        Self::new("text/html; charset=utf-8", format!("<!doctype html>{html}"))
    }

    pub fn redirect(to: &str) -> Self {
        Self::html("").status(302).header("Location", to)
    }

    /// A file in `e2e/fixtures/`.
    pub fn fixture(path: &str) -> Self {
        Self::file(&repo("e2e/fixtures").join(path))
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Waits before it answers.
    pub fn delay(self, ms: u64) -> Self {
        Self { delay: Duration::from_millis(ms), ..self }
    }

    fn file(path: &Path) -> Self {
        let path = if path.is_dir() { &path.join("index.html") } else { path };
        let content_type = match path.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
            "html" => "text/html; charset=utf-8",
            "js" | "mjs" => "text/javascript; charset=utf-8",
            "css" => "text/css",
            "json" => "application/json",
            "svg" => "image/svg+xml",
            "png" => "image/png",
            "pdf" => "application/pdf",
            "txt" => "text/plain; charset=utf-8",
            _ => "application/octet-stream",
        };
        fs::read(path).map_or_else(
            |_| Self::html("<title>Not found</title>Not found").status(404),
            |bytes| Self::new(content_type, bytes),
        )
    }
}

type Route = Arc<dyn Fn(&Hit) -> Response + Send + Sync>;

#[derive(Default)]
struct State {
    routes: HashMap<String, Route>,
    hits: Vec<Hit>,
}

pub struct Site {
    pub port: u16,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

impl Site {
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        // Connections inherit this. Without it, a response can wait 40 ms for an acknowledgement.
        socket2::SockRef::from(&listener).set_tcp_nodelay(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        let site =
            Self { port, server: Arc::new(Server::from_listener(listener, None).unwrap()), state: Arc::default() };
        let (server, state) = (Arc::clone(&site.server), Arc::clone(&site.state));
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let state = Arc::clone(&state);
                thread::spawn(move || serve(request, &state));
            }
        });
        site
    }

    /// `url("shop", "/cart")` is `http://shop.localhost:PORT/cart`. A name with `localhost` in it, or
    /// `127.0.0.1`, is the whole host.
    pub fn url(&self, name: &str, path: &str) -> String {
        format!("http://{}:{}{path}", host(name), self.port)
    }

    /// A small shop on a host. Pressing "Order tea" posts what "Your name" holds to `/order`.
    pub fn shop(&self, name: &str) -> String {
        self.page("/order", "");
        self.url(name, "/spine/shop.html")
    }

    /// The name on each order that the shop has taken.
    pub fn orders(&self) -> Vec<String> {
        self.hits_at("/order").into_iter().map(|hit| hit.body).collect()
    }

    /// Serves HTML at a path, on every host.
    pub fn page(&self, path: &str, html: &str) {
        self.route(path, Response::html(html));
    }

    pub fn route(&self, path: &str, response: Response) {
        self.handle(path, move |_| response.clone());
    }

    /// Answers a path with a function. It runs on a thread of its own, so it may block.
    pub fn handle(&self, path: &str, route: impl Fn(&Hit) -> Response + Send + Sync + 'static) {
        self.state.lock().unwrap().routes.insert(path.to_owned(), Arc::new(route));
    }

    /// Every request so far, oldest first.
    pub fn hits(&self) -> Vec<Hit> {
        self.state.lock().unwrap().hits.clone()
    }

    /// The requests for a path, on any host.
    pub fn hits_at(&self, path: &str) -> Vec<Hit> {
        self.state.lock().unwrap().hits.iter().filter(|hit| hit.path == path).cloned().collect()
    }

    /// The requests to a host, named as in [`Self::url`].
    pub fn hits_on(&self, name: &str) -> Vec<Hit> {
        self.state.lock().unwrap().hits.iter().filter(|hit| hit.host == host(name)).cloned().collect()
    }

    /// Waits for a request for this path, and returns the latest.
    #[track_caller]
    pub fn wait_for(&self, path: &str) -> Hit {
        until(&format!("{path} is requested"), || self.hits_at(path).pop())
    }

    pub fn forget_hits(&self) {
        self.state.lock().unwrap().hits.clear();
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn host(name: &str) -> String {
    if name.contains("localhost") || name == "127.0.0.1" { name.to_owned() } else { format!("{name}.localhost") }
}

fn serve(mut request: tiny_http::Request, state: &Mutex<State>) {
    let headers: HashMap<_, _> = request
        .headers()
        .iter()
        .map(|header| (header.field.to_string().to_lowercase(), header.value.to_string()))
        .collect();
    let mut bytes = Vec::new();
    if !headers.contains_key("upgrade") {
        let _ = request.as_reader().read_to_end(&mut bytes);
    }
    let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
    let hit = Hit {
        method: request.method().to_string(),
        host: headers.get("host").and_then(|host| host.split(':').next()).unwrap_or_default().to_owned(),
        path: path.to_owned(),
        query: query.to_owned(),
        body: String::from_utf8_lossy(&bytes).into_owned(),
        bytes,
        headers,
    };
    let route = {
        let mut state = state.lock().unwrap();
        state.hits.push(hit.clone());
        state.routes.get(&hit.path).cloned()
    };
    let file = percent_decode_str(&hit.path).decode_utf8_lossy().replace("..", "");
    let response = match (route, file.strip_prefix("/rust/")) {
        (Some(route), _) => route(&hit),
        // Browsers ask for this unbidden, and a 404 would show up as a console error.
        (None, _) if file == "/favicon.ico" => Response::new("image/x-icon", "").status(204),
        (None, Some(file)) => Response::file(&RUST_DOCS.join(file.trim_start_matches('/'))),
        (None, None) => Response::fixture(file.trim_start_matches('/')),
    };
    thread::sleep(response.delay);
    let mut reply = tiny_http::Response::from_data(response.body)
        .with_status_code(response.status)
        .with_chunked_threshold(usize::MAX);
    for (name, value) in response.headers {
        reply.add_header(Header::from_bytes(name, value).unwrap());
    }
    let _ = request.respond(reply);
}
