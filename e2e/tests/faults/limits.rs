//! The real binary under more than it should take.

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread,
};

use tablatch_e2e::{Relay, json, memory_kb};

#[test]
fn floods_are_refused_under_a_cap_on_memory() {
    let relay = Relay::start();
    let pid = relay.describe()["pid"].as_u64().unwrap();
    let host = format!("Host: 127.0.0.1:{}\r\n", relay.port);
    // Writing fails once the relay has hung up, which is the point.
    let flood = |start: &str, piece: &str, times: usize| {
        let mut stream = TcpStream::connect(("127.0.0.1", relay.port)).unwrap();
        let _ = std::iter::once(start)
            .chain(std::iter::repeat_n(piece, times))
            .try_for_each(|text| stream.write_all(text.as_bytes()));
        let mut status = [0; 12];
        stream.read_exact(&mut status).map_or(String::new(), |()| String::from_utf8_lossy(&status[9..]).into_owned())
    };
    let megabyte = "a".repeat(1 << 20);

    assert_ne!(flood("POST /rpc HTTP/1.1\r\nX: ", &megabyte, 66), "200");
    assert_ne!(flood(&format!("POST /rpc HTTP/1.1\r\n{host}Content-Length: 62914560\r\n\r\n"), &megabyte, 60), "200");
    flood("", &format!("GET /rpc HTTP/1.1\r\n{host}\r\n").repeat(1000), 500);
    assert!(memory_kb(pid, "VmHWM") < 30_000, "callers without the token cost memory");

    // Twelve of these are 720 MB, and as a tree of values each would be several GB.
    let objects = "{},".repeat((1 << 20) / 3);
    let (start, end) = (r#"{"method":"cdp","timeout_ms":3000,"params":{"method":"x","params":{"a":["#, "{}]}}}");
    let body = [start, &objects.repeat(60), end].concat();
    let head = format!(
        "POST /rpc HTTP/1.1\r\n{host}Authorization: Bearer {}\r\nContent-Length: {}\r\n\r\n",
        relay.token(),
        body.len()
    );
    let statuses = thread::scope(|scope| {
        [(); 12].map(|()| scope.spawn(|| flood(&head, &body, 1))).map(|sender| sender.join().unwrap())
    });
    assert!(statuses.contains(&"413".to_owned()) && statuses.contains(&"503".to_owned()), "{statuses:?}");
    assert!(memory_kb(pid, "VmHWM") < 400_000);

    relay.agent("test").timeout(1).ok("status", json!({}));
    assert_eq!(relay.describe()["pid"], pid);
}
