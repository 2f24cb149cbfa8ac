//! `prism mcp`, spoken to line by line. tests/interop/mcp-client does so with the official client.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::*;

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    sent: u64,
}

impl Client {
    fn start(project: &Project) -> Client {
        let mut command = project.command(&["mcp", project.root.to_str().unwrap()]);
        command.current_dir(&project.home).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.env("TMPDIR", project.outer.path()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Client { server, replies, sent: 0 };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "prism");
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        let message = with(message, json!({"jsonrpc": "2.0"}));
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        self.send(json!({"id": self.sent, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], false, "{reply:#}");
        reply["result"]["structuredContent"].clone()
    }

    #[track_caller]
    fn refuses(&mut self, tool: &str, arguments: Value, why: &str) {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let failed = reply["result"]["isError"] == true || reply["error"].is_object();
        assert!(failed && reply.to_string().contains(why), "{reply:#}");
    }

    /// A request's whole text, and how many pages that took.
    fn read(&mut self, name: &Value) -> (String, u64) {
        let pages = self.call("request", json!({"name": name}))["pages"].as_u64().unwrap();
        let page = |page| self.call("request", json!({"name": name, "page": page}));
        (
            (1..=pages).map(page).map(|page| page["text"].as_str().unwrap().to_owned()).collect(),
            pages,
        )
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

#[test]
fn an_agent_is_the_model_then_looks_up_and_dismisses_the_finding() {
    let project = Project::new();
    let padding: String = (0..1_500).map(|n| format!("price_of_item_{n} = {n}\n")).collect();
    project.write("shop/views.py", UNSCOPED_ROUTE).write("shop/prices.py", padding);
    let mut client = Client::start(&project);
    let (asked, mut most_pages) = (json!({"exchange": true, "mode": "budget"}), 0);
    let mut result = client.call("review", asked.clone());
    for _ in 0..3 {
        for name in result["requests"].as_array().into_iter().flatten() {
            let (text, pages) = client.read(name);
            most_pages = most_pages.max(pages);
            let answer = match &text {
                text if text.contains("You are the defender") => upheld(),
                text if text.contains("# Your lens: security")
                    && text.contains(UNSCOPED_LOOKUP) =>
                {
                    block([finding("critical", "authorization", "shop/views.py", UNSCOPED_LOOKUP)])
                }
                _ => pass(),
            };
            let left = client.call("answer", json!({"name": name, "answer": answer}));
            assert!(!left["waiting"].as_array().unwrap().contains(name));
        }
        result = client.call("review", asked.clone());
    }
    assert_eq!(
        json!([result["status"], result["verdict"], result["basis"]]),
        json!(["done", "reject", "model"])
    );
    assert!(most_pages > 1);

    let id = &result["findings"][0]["id"];
    assert_eq!(client.call("history", json!({}))["topics"][0]["reviews"][0]["verdict"], "reject");
    assert_eq!(client.call("findings", json!({"topic": "main"}))["findings"][0]["id"], *id);
    let dismissed = client.call("dismiss", json!({"id": id, "reason": "Invoices are public."}));
    assert!(project.read(dismissed["file"].as_str().unwrap()).contains("through an agent"));
    assert_eq!(client.call("findings", json!({"id": id}))["finding"]["state"], "dismissed");
    assert!(
        !client.call("findings", json!({}))["findings"].to_string().contains(id.as_str().unwrap())
    );

    drop(client);
    let left = std::fs::read_dir(project.outer.path()).unwrap().count();
    assert_eq!(left, 2, "the requests are gone, which leaves the repository and the home");
}

#[test]
fn bad_calls_are_refused_and_the_server_goes_on() {
    let project = Project::new();
    std::fs::write(project.outer.path().join("outside.request.md"), "private").unwrap();
    let mut client = Client::start(&project);
    client.refuses("review", json!({"paths": ["../outside.request.md"]}), "is outside");
    client.refuses("review", json!({"model": "compatible/other"}), "unknown field");
    client.refuses("review", json!({"staged": true, "base": "main"}), "only one of");
    client.refuses("review", json!({"base": "--output=x"}), "not a commit");
    client.refuses("request", json!({"name": "../outside"}), "no request");
    client.refuses("answer", json!({"name": "../outside", "answer": {}}), "no request");
    client.refuses("history", json!({"topic": "nothing"}), "no review of the topic");
    client.refuses("dismiss", json!({"id": "abc", "reason": " "}), "needs a reason");
    project.write(CART, HARMLESS);
    let result = client.call("review", json!({"paths": [CART], "mode": "budget"}));
    assert_eq!(
        json!([result["verdict"], result["basis"]]),
        json!(["approve", "deterministic-fallback"])
    );
}
