//! Fetching pretrained networks, from a stand-in for the hub.

use std::process::Command;

use crate::desk::{Desk, assert_refused};
use crate::hub::{MockHub, reply};
use crate::resume::with_stripes;

const EVAL: &str = "eval data --model layout.safetensors --renderer renderer.safetensors";
const TRAIN: &str = "train renderer data --recipe outdoor --out run";

fn online(desk: &Desk, line: &str, hub: &MockHub) -> Command {
    let mut command = desk.command(line);
    for name in ["HF_HUB_OFFLINE", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN"] {
        command.env_remove(name);
    }
    command.env("HF_ENDPOINT", &hub.address).env("HF_HOME", desk.path("home"));
    command.env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1");
    command
}

fn with_known_classes() -> Desk {
    let desk = with_stripes();
    desk.write("data/classes.txt", "sky\nmountain\nsea\nfield\n");
    desk
}

#[test]
fn an_error_page_is_not_kept_and_the_size_is_said_first() {
    let desk = with_known_classes();
    for line in [EVAL, TRAIN] {
        let pages = [reply("503 Service Unavailable", b"<html>busy"), reply("404 Not Found", b"")];
        let hub = MockHub::start(pages.into());
        let output = online(&desk, line, &hub).env("HF_TOKEN", "secret").output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{said}");
        assert!(said.contains("downloading timm/vgg16.tv_in1k (554 MB)\n"), "{said}");
        assert!(said.contains("404") && !said.contains("secret"), "{said}");
        let requests = hub.requests();
        assert!(requests.len() == 2 && requests[1].contains("bearer secret"), "{requests:?}");
        assert!(desk.tree("home/hub").values().all(Vec::is_empty));
    }
    assert!(!desk.path("run").exists());
}

#[test]
fn offline_mode_makes_no_request() {
    let (desk, hub) = (with_known_classes(), MockHub::start(vec![reply("404 Not Found", b"")]));
    for line in [EVAL, TRAIN] {
        let mut command = online(&desk, line, &hub);
        command.env("HF_HUB_OFFLINE", "1");
        assert_refused(command, "HF_HUB_OFFLINE is set");
    }
    assert_eq!(hub.requests(), [""; 0]);
}
