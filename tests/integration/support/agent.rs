//! A client of `prism mcp`, which speaks to it line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::Project;

pub struct Agent {
    server: Child,
    replies: BufReader<ChildStdout>,
    sent: u64,
}

impl Agent {
    pub fn start(project: &Project, flags: &[&str]) -> Agent {
        let mut command = project.command(&["mcp", project.root.to_str().unwrap()]);
        command.args(flags).current_dir(&project.home).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.env("TMPDIR", project.outer.path()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut agent = Agent { server, replies, sent: 0 };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(agent.ask("initialize", hello)["result"]["serverInfo"]["name"], "prism");
        agent.send(json!({"method": "notifications/initialized"}));
        agent
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.sent += 1;
        self.send(json!({"id": self.sent, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], false, "{reply:#}");
        reply["result"]["structuredContent"].clone()
    }

    #[track_caller]
    pub fn refuses(&mut self, tool: &str, arguments: Value, why: &str) {
        let reply = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let failed = reply["result"]["isError"] == true || reply["error"].is_object();
        assert!(failed && reply.to_string().contains(why), "{reply:#}");
    }

    /// A request's whole text, and how many pages that took.
    pub fn read(&mut self, name: &Value) -> (String, u64) {
        let pages = self.call("request", json!({"name": name}))["pages"].as_u64().unwrap();
        let page = |page| self.call("request", json!({"name": name, "page": page}));
        (
            (1..=pages).map(page).map(|page| page["text"].as_str().unwrap().to_owned()).collect(),
            pages,
        )
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}
