#[path = "../../../tests/common/hub.rs"]
mod mock;

use std::cell::RefCell;

use mock::{MockHub, reply};
use tempfile::TempDir;

use super::*;

const CONTENT: &[u8] = b"abcdefghijklmnopqrstuvwxyz";
const MODEL: Pinned = Pinned {
    name: "some/model",
    commit: "c0ffee",
    bytes: 26,
    sha256: "71c480df93d6ae2f1efad1447c66c9525e316218cf51fc8d9ed832f2daf18b73",
};

fn whole() -> Vec<u8> {
    reply("200 OK", CONTENT)
}

/// A reply that stalls after `count` bytes of the content.
fn stalling(count: usize) -> Vec<u8> {
    whole()[..whole().len() - CONTENT.len() + count].into()
}

fn client(server: &MockHub, cache: &TempDir) -> Hub {
    let stall = Duration::from_secs(1);
    Hub {
        endpoint: format!("{}/", server.address),
        cache: cache.path().into(),
        token: None,
        is_offline: false,
        stall,
        long_stall: stall,
        pause: Duration::ZERO,
    }
}

fn fetch(hub: &Hub) -> Result<Vec<u8>, String> {
    Ok(fs::read(hub.fetch(&MODEL, &|_, _, _| ())?).unwrap())
}

/// What a new cache gets of these replies, and the requests that it makes.
fn outcome(replies: Vec<Vec<u8>>) -> (Result<Vec<u8>, String>, Vec<String>) {
    let (server, cache) = (MockHub::start(replies), TempDir::new().unwrap());
    let fetched = fetch(&client(&server, &cache));
    assert_eq!(fetched.is_ok(), cache.path().join("models--some--model/snapshots").exists());
    (fetched, server.requests())
}

#[test]
fn a_file_comes_once_and_its_size_is_told_first() {
    let (server, cache) = (MockHub::start(vec![whole()]), TempDir::new().unwrap());
    let told = RefCell::new(Vec::new());
    let progress = |task: &str, done, total| {
        told.borrow_mut().push((task.to_owned(), done, total, server.requests().len()));
    };
    let path = client(&server, &cache).fetch(&MODEL, &progress).unwrap();
    assert!(path.ends_with("models--some--model/snapshots/c0ffee/model.safetensors"));
    assert_eq!(told.borrow()[0], ("downloading some/model (1 MB)".into(), 0, 26, 0));
    assert_eq!(fetch(&client(&server, &cache)).unwrap(), CONTENT);
    let [request] = &server.requests()[..] else { panic!("{:?}", server.requests()) };
    assert!(request.starts_with("get /some/model/resolve/c0ffee/model.safetensors "), "{request}");
}

#[test]
fn a_busy_server_is_asked_again_and_its_page_is_never_kept() {
    let busy = reply("503 Busy", b"<html>Try later</html>");
    assert_eq!(outcome(vec![busy.clone(), Vec::new(), whole()]).0.unwrap(), CONTENT);
    for (page, problem, requests) in [
        (busy, "503", 4),
        (reply("404 Gone", b""), "404", 1),
        (reply("200 OK", b"<html>Log in</html>"), "sends 19 bytes, where 26 are due", 4),
        (reply("200 OK", &CONTENT.to_ascii_uppercase()), "SHA-256", 1),
    ] {
        let (fetched, made) = outcome(vec![page]);
        assert!(fetched.as_ref().is_err_and(|error| error.contains(problem)), "{fetched:?}");
        assert_eq!(made.len(), requests, "{problem}");
    }
}

#[test]
fn a_stalled_download_goes_on_from_where_it_was() {
    let (fetched, requests) = outcome(vec![stalling(10), reply("206 Part", &CONTENT[10..])]);
    assert_eq!(fetched.unwrap(), CONTENT);
    assert!(requests[1].contains("range: bytes=10-"), "{requests:?}");

    // One server ignores the range, one sends a wrong end, and one never gets further.
    assert_eq!(outcome(vec![stalling(10), whole()]).0.unwrap(), CONTENT);
    let wrong = reply("206 Part", &CONTENT[..16]);
    assert_eq!(outcome(vec![stalling(10), wrong, whole()]).0.unwrap(), CONTENT);
    let (fetched, requests) = outcome(vec![stalling(10)]);
    assert!(fetched.is_err() && requests.len() == 4, "{fetched:?} {requests:?}");
}

#[test]
fn the_next_run_resumes_too() {
    let replies = vec![stalling(7), reply("404 Gone", b""), reply("206 Part", &CONTENT[7..])];
    let (server, cache) = (MockHub::start(replies), TempDir::new().unwrap());
    assert!(fetch(&client(&server, &cache)).is_err());
    assert_eq!(fetch(&client(&server, &cache)).unwrap(), CONTENT);
}

#[test]
fn another_clients_copy_is_used_only_if_it_is_sound() {
    let (server, cache) = (MockHub::start(vec![whole()]), TempDir::new().unwrap());
    let copy = cache.path().join("models--some--model/snapshots/other/model.safetensors");
    let offline = Hub { is_offline: true, ..client(&server, &cache) };
    open(&copy).unwrap().write_all(CONTENT).unwrap();
    assert_eq!(offline.fetch(&MODEL, &|_, _, _| ()).unwrap(), copy);
    fs::write(&copy, CONTENT.to_ascii_uppercase()).unwrap();
    assert!(fetch(&offline).unwrap_err().contains("HF_HUB_OFFLINE"));
    assert_eq!(server.requests().len(), 0);
    assert_eq!(fetch(&client(&server, &cache)).unwrap(), CONTENT);
}

#[test]
fn the_token_goes_to_the_hub_and_not_to_where_it_redirects() {
    let store = MockHub::start(vec![whole()]);
    let elsewhere = store.address.replace("127.0.0.1", "localhost");
    let server = MockHub::start(vec![reply(&format!("302 Found\r\nlocation: {elsewhere}/x"), b"")]);
    let cache = TempDir::new().unwrap();
    let hub = Hub { token: Some("secret".into()), ..client(&server, &cache) };
    assert_eq!(fetch(&hub).unwrap(), CONTENT);
    assert!(server.requests()[0].contains("authorization: bearer secret"));
    assert!(!store.requests()[0].contains("secret"));
}
