//! A mock model in each of the four wire formats.

use super::*;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wire {
    Chat,
    Messages,
    Responses,
    Ollama,
}

/// What a model does with a request.
#[derive(Clone)]
pub enum Said {
    Text(String),
    /// Thinks, and calls these tools.
    Calls(Vec<(&'static str, Value)>),
    /// In these four the text is a passing answer, so only the way it ends can fail it.
    CutOff,
    Refused,
    OddStop,
    NoFinalEvent,
}

impl From<Value> for Said {
    fn from(answer: Value) -> Said {
        Said::Text(answer.to_string())
    }
}

/// Comes with every call of tools, and must be sent back with the results.
pub const THOUGHT: &str = "signed-thought";

impl Wire {
    /// Makes `mock/reviewer` the project's model. `settings` follow the provider's table.
    pub fn serve(
        self,
        project: &Project,
        settings: &str,
        answer: impl Fn(&Received) -> Response + Send + Sync + 'static,
    ) -> Server {
        let server = Server::start(answer);
        self.configure(project, &server.url, settings);
        server
    }

    pub fn configure(self, project: &Project, url: &str, settings: &str) {
        let api = format!("{self:?}").to_lowercase();
        project.configure(&format!(
            "model = 'mock/reviewer'\n[providers.mock]\napi = '{api}'\nbase-url = '{url}'\n{settings}"
        ));
    }

    /// Every reply counts 1,000 tokens in, 800 of them cached where the format can say so, and 50 out.
    pub fn reply(self, said: impl Into<Said>) -> Response {
        let said = said.into();
        let (text, calls) = match &said {
            Said::Text(text) => (text.clone(), &[][..]),
            Said::Calls(calls) => (String::new(), &calls[..]),
            _ => (pass().to_string(), &[][..]),
        };
        let mut stream = match self {
            Wire::Chat => chat_events(&said, &text, calls),
            Wire::Messages => messages_events(&said, &text, calls),
            Wire::Responses => responses_events(&said, &text, calls),
            Wire::Ollama => ollama_events(&said, &text, calls),
        };
        if matches!(said, Said::NoFinalEvent) {
            stream.pop();
        }
        self.stream(&stream)
    }

    pub fn stream(self, stream: &[Value]) -> Response {
        let frame = |event: &Value| match (self, event["type"].as_str()) {
            (Wire::Ollama, _) => format!("{event}\n"),
            (_, Some(name)) => format!("event: {name}\r\ndata: {event}\r\n\r\n"),
            (_, None) => format!(": keep-alive\n\ndata: {event}\n\n"),
        };
        Response::new(200, stream.iter().map(frame).collect::<String>())
    }

    pub fn error(self, status: u16, message: &str) -> Response {
        let body = match self {
            Wire::Ollama => json!({"error": message}),
            Wire::Messages => {
                json!({"type": "error", "error": {"type": "some_error", "message": message}})
            }
            _ => json!({"error": {"message": message, "type": "some_error", "code": null}}),
        };
        Response::json(status, &body)
    }

    /// The limit that a request sets on its answer.
    pub fn output_cap(self, request: &Received) -> u64 {
        let pointer = match self {
            Wire::Chat | Wire::Messages => "/max_tokens",
            Wire::Responses => "/max_output_tokens",
            Wire::Ollama => "/options/num_predict",
        };
        request.json.pointer(pointer).and_then(Value::as_u64).unwrap()
    }

    /// The conversation so far.
    pub fn turns(self, request: &Received) -> Vec<Value> {
        let field = if self == Wire::Responses { "input" } else { "messages" };
        request.json[field].as_array().unwrap().clone()
    }
}

type Calls<'a> = &'a [(&'static str, Value)];

fn halves(text: &str) -> [String; 2] {
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    [first.into(), second.into()]
}

fn chat_events(said: &Said, text: &str, calls: Calls) -> Vec<Value> {
    let mut deltas = Vec::from(halves(text).map(|half| json!({"content": half})));
    deltas.extend(calls.first().map(|_| json!({"reasoning_content": THOUGHT})));
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let [first, second] = halves(&arguments.to_string());
        let start = json!({"index": index, "id": format!("call-{index}"), "function": {"name": name, "arguments": first}});
        let rest = json!({"index": index, "function": {"arguments": second}});
        deltas.extend([start, rest].map(|call| json!({"tool_calls": [call]})));
    }
    let finish = match said {
        Said::Calls(_) => "tool_calls",
        Said::CutOff => "length",
        Said::Refused => "content_filter",
        Said::OddStop => "odd",
        _ => "stop",
    };
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 50, "prompt_tokens_details": {"cached_tokens": 800}});
    let last = json!({"choices": [{"delta": {}, "finish_reason": finish}], "usage": usage});
    let event =
        |delta| json!({"model": "served-1", "choices": [{"delta": delta, "finish_reason": null}]});
    deltas.into_iter().map(event).chain([last]).collect()
}

fn messages_events(said: &Said, text: &str, calls: Calls) -> Vec<Value> {
    let words = halves(text).map(|half| json!({"type": "text_delta", "text": half}));
    let mut blocks = vec![(json!({"type": "text", "text": ""}), words)];
    if !calls.is_empty() {
        let thought = json!({"type": "thinking_delta", "thinking": "Look first."});
        let signature = json!({"type": "signature_delta", "signature": THOUGHT});
        blocks.insert(
            0,
            (json!({"type": "thinking", "thinking": "", "signature": ""}), [thought, signature]),
        );
    }
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let input = halves(&arguments.to_string())
            .map(|half| json!({"type": "input_json_delta", "partial_json": half}));
        blocks.push((
            json!({"type": "tool_use", "id": format!("call-{index}"), "name": name, "input": {}}),
            input,
        ));
    }
    let usage = json!({"input_tokens": 150, "cache_read_input_tokens": 800, "cache_creation_input_tokens": 50, "output_tokens": 1});
    let message = json!({"model": "served-1", "stop_reason": null, "usage": usage});
    let mut stream =
        vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        stream.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        stream.extend(
            deltas.map(
                |delta| json!({"type": "content_block_delta", "index": index, "delta": delta}),
            ),
        );
        stream.push(json!({"type": "content_block_stop", "index": index}));
    }
    let stop = match said {
        Said::Calls(_) => "tool_use",
        Said::CutOff => "max_tokens",
        Said::Refused => "refusal",
        Said::OddStop => "schema_enforcement_failed",
        _ => "end_turn",
    };
    stream.push(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 50}}));
    stream.push(json!({"type": "message_stop"}));
    stream
}

fn responses_events(said: &Said, text: &str, calls: Calls) -> Vec<Value> {
    let mut parts = vec![json!({"type": "output_text", "text": text, "annotations": []})];
    parts.extend(
        matches!(said, Said::Refused).then(|| json!({"type": "refusal", "refusal": "No."})),
    );
    let mut output = vec![match calls {
        [] => json!({"type": "message", "role": "assistant", "content": parts}),
        _ => {
            json!({"type": "reasoning", "id": "rs-1", "summary": [], "encrypted_content": THOUGHT})
        }
    }];
    output.extend(calls.iter().enumerate().map(|(index, (name, arguments))| {
        json!({"type": "function_call", "call_id": format!("call-{index}"), "name": name, "arguments": arguments.to_string()})
    }));
    let (status, details) = match said {
        Said::CutOff => ("incomplete", json!({"reason": "max_output_tokens"})),
        Said::OddStop => ("incomplete", json!({"reason": "odd"})),
        _ => ("completed", Value::Null),
    };
    let usage = json!({"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 800}, "output_tokens": 50});
    let response = json!({"model": "served-1", "status": status, "incomplete_details": details, "error": null, "output": output, "usage": usage});
    vec![
        json!({"type": "response.created", "response": {"status": "in_progress", "error": null}}),
        json!({"type": "response.output_text.delta", "delta": text}),
        json!({"type": format!("response.{status}"), "response": response}),
    ]
}

fn ollama_events(said: &Said, text: &str, calls: Calls) -> Vec<Value> {
    // The format has no refusals; such a model just says nothing.
    let text = if matches!(said, Said::Refused) { "" } else { text };
    let mut messages =
        Vec::from(halves(text).map(|half| json!({"role": "assistant", "content": half})));
    messages.extend(calls.first().map(|_| json!({"thinking": THOUGHT})));
    messages.extend(calls.iter().map(|(name, arguments)| json!({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]})));
    let reason = match said {
        Said::CutOff => "length",
        Said::OddStop => "unload",
        _ => "stop",
    };
    let last = json!({"model": "served-1", "message": {"content": ""}, "done": true, "done_reason": reason, "prompt_eval_count": 1000, "eval_count": 50});
    messages
        .into_iter()
        .map(|message| json!({"message": message, "done": false}))
        .chain([last])
        .collect()
}
