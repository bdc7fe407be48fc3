//! HTTP framing under limits, and the private socket that tiny_http listens on.

use std::{
    io::{self, BufRead, ErrorKind, Read, Write},
    net::TcpStream,
    path::PathBuf,
    time::Instant,
};

use tablatch_protocol::{Code, Error};

use crate::limits;

/// A reader with one deadline for all its reads, which a sender cannot stretch by dripping bytes.
pub struct Timed<'a> {
    pub stream: &'a TcpStream,
    pub deadline: Instant,
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.deadline.checked_duration_since(Instant::now());
        self.stream.set_read_timeout(Some(left.ok_or(ErrorKind::TimedOut)?))?;
        self.stream.read(buffer)
    }
}

pub struct Head {
    pub method: String,
    pub target: String,
    pub keep_alive: bool,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
}

impl Head {
    pub fn read(reader: &mut impl BufRead) -> Result<Self, Error> {
        let too_large = || {
            let (bytes, count) = (limits::HEAD_BYTES, limits::HEADERS);
            Error::new(Code::TooLarge, format!("a request may have {count} headers of {bytes} bytes in all"))
        };
        let mut bytes = Vec::new();
        loop {
            let room = (limits::HEAD_BYTES - bytes.len()) as u64;
            match reader.by_ref().take(room).read_until(b'\n', &mut bytes) {
                Ok(0) if room == 0 => return Err(too_large()),
                Ok(0) | Err(_) => {
                    return Err(Error::new(Code::BadRequest, "the headers did not all arrive"));
                }
                Ok(_) => {}
            }
            let mut headers = [httparse::EMPTY_HEADER; limits::HEADERS];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&bytes) {
                Ok(httparse::Status::Partial) => {}
                Ok(httparse::Status::Complete(_)) => return Ok(Self::from(&request)),
                Err(httparse::Error::TooManyHeaders) => return Err(too_large()),
                Err(error) => {
                    return Err(Error::new(Code::BadRequest, format!("this is not HTTP/1.1: {error}")));
                }
            }
        }
    }

    fn from(request: &httparse::Request) -> Self {
        let headers = request
            .headers
            .iter()
            .map(|header| (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned()));
        let mut head = Self {
            method: request.method.unwrap_or_default().to_owned(),
            target: request.path.unwrap_or_default().to_owned(),
            keep_alive: request.version == Some(1),
            headers: headers.collect(),
        };
        head.keep_alive &= !head.is("connection", "close");
        head
    }

    /// A repeated header reads as a list, so that no check can pass on one copy alone.
    pub fn get(&self, name: &str) -> Option<String> {
        let named = self.headers.iter().filter(|header| header.0 == name);
        named.map(|header| header.1.clone()).reduce(|list, value| format!("{list}, {value}"))
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.get(name).is_some_and(|sent| sent.eq_ignore_ascii_case(value))
    }
}

/// Reads a chunked body to its end. `take` is given each chunk's size and must read that much.
pub fn read_chunked<R: BufRead, E: From<io::Error>>(
    reader: &mut R,
    mut take: impl FnMut(&mut R, usize) -> Result<(), E>,
) -> Result<(), E> {
    let line = |reader: &mut R| {
        let mut line = Vec::new();
        reader.take(256).read_until(b'\n', &mut line).map(|_| line)
    };
    let malformed = || io::Error::new(ErrorKind::InvalidData, "a chunk is malformed or cut short");
    loop {
        let Ok(httparse::Status::Complete((_, size))) = httparse::parse_chunk_size(&line(reader)?) else {
            return Err(malformed().into());
        };
        take(reader, usize::try_from(size).unwrap_or(usize::MAX))?;
        if line(reader)? != b"\r\n" {
            return Err(malformed().into());
        }
        if size == 0 {
            return Ok(());
        }
    }
}

/// Where tiny_http listens.
pub struct Inner(#[cfg(unix)] PathBuf, #[cfg(not(unix))] std::net::SocketAddr);

#[cfg(unix)]
impl Inner {
    pub fn listen(path: PathBuf) -> io::Result<(tiny_http::Server, Self)> {
        let _ = std::fs::remove_file(&path);
        Ok((tiny_http::Server::http_unix(&path).map_err(io::Error::other)?, Self(path)))
    }

    pub fn connect(&self) -> io::Result<impl Read + Write> {
        std::os::unix::net::UnixStream::connect(&self.0)
    }
}

/// Without Unix sockets it is a second loopback port, which serves only the guard's tickets.
#[cfg(not(unix))]
impl Inner {
    pub fn listen(_: PathBuf) -> io::Result<(tiny_http::Server, Self)> {
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        let inner = Self(listener.local_addr()?);
        Ok((tiny_http::Server::from_listener(listener, None).map_err(io::Error::other)?, inner))
    }

    pub fn connect(&self) -> io::Result<impl Read + Write> {
        TcpStream::connect(self.0).and_then(|stream| stream.set_nodelay(true).map(|()| stream))
    }
}
