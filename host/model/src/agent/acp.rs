//! A client of the Agent Client Protocol that grants nothing: one session, and one turn.

use std::collections::HashMap;
use std::io;
use std::sync::Mutex;
use std::time::Duration;

use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    ContentBlock, ContentChunk, Implementation, InitializeRequest, MessageId, NewSessionRequest,
    PermissionOptionKind, PromptRequest, PromptResponse, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome,
    SessionConfigOptionCategory, SessionNotification, SessionUpdate, SetSessionConfigOptionRequest,
    StopReason, TextContent, ToolCallId, ToolCallStatus, ToolKind, Usage,
};
use agent_client_protocol::{
    Agent, Client, Error, ErrorCode, Lines, is_connection_terminated, is_incoming_transport_closed,
    on_receive_notification, on_receive_request,
};
use futures::{Sink, Stream};
use prism_core::{decode, locked};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::SetOnce;

use super::{Answer, Fault, events};
use crate::budget::Tokens;
use crate::process::{self, Launch};
use crate::request::MAX_RESPONSE_BYTES;

/// How long an agent that has hung up is given to say why.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// `model` is chosen through the session's options.
pub(super) async fn ask(
    launch: Launch,
    model: Option<&str>,
    prompt: &str,
    used: &mut Tokens,
) -> Result<Answer, Fault> {
    let session = NewSessionRequest::new(launch.folder());
    let mut process = launch.start()?;
    let (input, output, errors) = process.pipes();
    let errors = tokio::spawn(process::drain(Some(errors)));
    let (heard, stray_tool) = (Mutex::<Heard>::default(), SetOnce::new());
    // No files or terminals are offered, and a request without a handler here gets an error.
    let talk = Client
        .v1()
        .on_receive_notification(
            async |notice: SessionNotification, _| {
                if let Some(tool) = locked(&heard).note(notice.update) {
                    let _ = stray_tool.set(tool);
                }
                Ok(())
            },
            on_receive_notification!(),
        )
        .on_receive_request(
            async |request: RequestPermissionRequest, responder, _| {
                responder.respond(refusal(&request))
            },
            on_receive_request!(),
        )
        .connect_with(Lines::new(sink(input), lines(output)), async |agent| {
            turn(agent, session, model, prompt).await
        });
    let end = tokio::select! {
        end = talk => Some(end),
        _ = stray_tool.wait() => None,
    };
    let end = match (end, stray_tool.get()) {
        (Some(Ok(end)), None) => end?,
        (Some(Err(error)), None) if has_hung_up(&error) => {
            let errors = tokio::time::timeout(LAST_WORDS, errors).await;
            return Err(Fault::silent(&errors.into_iter().flatten().flatten().collect::<String>()));
        }
        (Some(Err(error)), None) => return Err(fault(&error)),
        (_, tool) => return Err(Fault::Unconfined(tool.cloned().unwrap_or_default())),
    };
    std::mem::take(&mut *locked(&heard)).answer(&end, used)
}

async fn turn(
    agent: ConnectionTo<Agent>,
    session: NewSessionRequest,
    model: Option<&str>,
    prompt: &str,
) -> Result<Result<PromptResponse, Fault>, Error> {
    let prism = Implementation::new("prism", env!("CARGO_PKG_VERSION"));
    let greeting = InitializeRequest::new(ProtocolVersion::V1).client_info(prism);
    agent.send_request(greeting).block_task().await?;
    let session = agent.send_request(session).block_task().await?;
    if let Some(model) = model {
        let mut options = session.config_options.into_iter().flatten();
        let Some(option) =
            options.find(|it| it.category == Some(SessionConfigOptionCategory::Model))
        else {
            let why =
                "it offers no choice of model; name the model `default`, or put {model} in `acp`";
            return Ok(Err(Fault::Unusable(why.into())));
        };
        let choice =
            SetSessionConfigOptionRequest::new(session.session_id.clone(), option.id, model);
        if let Err(error) = agent.send_request(choice).block_task().await {
            return Ok(Err(Fault::Unusable(format!("it refuses the model `{model}`: {error}"))));
        }
    }
    let prompt = vec![ContentBlock::Text(TextContent::new(prompt))];
    agent.send_request(PromptRequest::new(session.session_id, prompt)).block_task().await.map(Ok)
}

/// A standing refusal could be saved in the user's own settings of the agent.
fn refusal(request: &RequestPermissionRequest) -> RequestPermissionResponse {
    let no = request.options.iter().find(|it| it.kind == PermissionOptionKind::RejectOnce);
    RequestPermissionResponse::new(no.map_or(RequestPermissionOutcome::Cancelled, |no| {
        RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(no.option_id.clone()))
    }))
}

/// What the agent has said and done in its turn.
#[derive(Default)]
pub(super) struct Heard {
    /// Its latest message. Earlier ones lead up to a tool call, and are not the answer.
    text: String,
    message: Option<MessageId>,
    calls: HashMap<ToolCallId, ToolKind>,
}

impl Heard {
    /// Returns the kind of a tool that has run. prism allowed none, so it ran unasked.
    pub fn note(&mut self, update: SessionUpdate) -> Option<String> {
        let (id, kind, status) = match update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                self.append(chunk);
                return None;
            }
            SessionUpdate::ToolCall(call) => {
                self.text.clear();
                (call.tool_call_id, Some(call.kind), Some(call.status))
            }
            SessionUpdate::ToolCallUpdate(call) => {
                (call.tool_call_id, call.fields.kind, call.fields.status)
            }
            _ => return None,
        };
        let known = self.calls.entry(id).or_insert(ToolKind::Other);
        *known = kind.unwrap_or(*known);
        let has_run = status == Some(ToolCallStatus::Completed) && *known != ToolKind::Think;
        has_run.then(|| format!("{known:?}").to_lowercase())
    }

    pub fn answer(self, end: &PromptResponse, used: &mut Tokens) -> Result<Answer, Fault> {
        *used = end.usage.as_ref().map(tokens).unwrap_or_default();
        match &end.stop_reason {
            StopReason::EndTurn => Ok(Answer { text: self.text, model: None }),
            reason => {
                Err(Fault::Unfinished(serde_json::json!(reason).to_string().replace('"', "")))
            }
        }
    }

    fn append(&mut self, chunk: ContentChunk) {
        // Gemini CLI marks the first piece of a second attempt.
        let is_retry = chunk.meta.is_some_and(|meta| meta.get("reset") == Some(&true.into()));
        if is_retry || (chunk.message_id.is_some() && chunk.message_id != self.message) {
            (self.text, self.message) = (String::new(), chunk.message_id);
        }
        if let ContentBlock::Text(piece) = chunk.content {
            self.text.push_str(&piece.text);
        }
    }
}

/// Some agents count cached input and thoughts within the input and output, and others beside
/// them. The total has each once.
fn tokens(usage: &Usage) -> Tokens {
    let bounded = |count: u64| count.min(u32::MAX.into());
    let [thoughts, cache_read, cache_write] =
        [usage.thought_tokens, usage.cached_read_tokens, usage.cached_write_tokens]
            .map(|count| bounded(count.unwrap_or_default()));
    let output = bounded(usage.output_tokens) + thoughts;
    let input = bounded(usage.input_tokens.max(usage.total_tokens.saturating_sub(output)));
    Tokens { input, cache_read, cache_write, output }
}

fn has_hung_up(error: &Error) -> bool {
    is_incoming_transport_closed(error) || is_connection_terminated(error)
}

pub(super) fn fault(error: &Error) -> Fault {
    match error.code.value() {
        _ if error.code == ErrorCode::AUTH_REQUIRED => {
            Fault::Reported(format!("authentication: {error}"))
        }
        // Gemini CLI passes on the status that its server sent.
        status @ 400..600 => Fault::reported(Some(status as u64), &error.to_string()),
        _ => Fault::Reported(error.to_string()),
    }
}

fn sink(input: ChildStdin) -> impl Sink<String, Error = io::Error> + Send + 'static {
    futures::sink::unfold(input, async |mut input, line: String| {
        // An agent that has gone is noticed at the end of its output, which may say more.
        let _ = input.write_all((line + "\n").as_bytes()).await;
        Ok(input)
    })
}

/// The limit is on the whole conversation, so it bounds each message and their number.
fn lines(output: ChildStdout) -> impl Stream<Item = io::Result<String>> + Send + 'static {
    let output = BufReader::new(output).take(MAX_RESPONSE_BYTES as u64 + 1);
    futures::stream::try_unfold(output, async |mut output| {
        let mut line = Vec::new();
        output.read_until(b'\n', &mut line).await?;
        if output.limit() == 0 {
            return Err(process::too_much());
        }
        events::check_crowding(&line)?;
        Ok((!line.is_empty()).then(|| (decode(&line).trim_end().to_owned(), output)))
    })
}
