//! Files as the model: prism writes each request, anyone writes its answer, and the same command
//! goes on.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use prism_core::{ANSWER_ENDING, Digest, Error, ModelId, REQUEST_ENDING, Topic, count, locked};
use prism_guard::audit::Way;
use prism_storage::files;

use crate::repeat::Repeat;
use crate::request::{Failure, MAX_RESPONSE_BYTES, MAX_RESPONSE_MIB};

const REQUESTS_COMPARED: usize = 32;

pub struct Exchange {
    folder: PathBuf,
    /// The user declares that no answer's author saw another request or answer.
    pub(crate) independent: bool,
    pending: Mutex<BTreeSet<PathBuf>>,
    /// The file names and prompts of the latest requests.
    latest: Mutex<Vec<(String, String)>>,
}

impl Exchange {
    /// The model's name where the user has named none.
    pub fn default_model() -> ModelId {
        "exchange/answers".parse().expect("a valid model")
    }

    pub fn new(folder: PathBuf, independent: bool) -> Exchange {
        Exchange { folder, independent, pending: Mutex::default(), latest: Mutex::default() }
    }

    /// The request files of this run that have no answer yet.
    pub fn pending(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        locked(&self.pending)
    }

    /// The answer to `prompt`; without one, its request file is written, once `record` has noted it.
    pub(crate) fn answer(
        &self,
        conversation: &str,
        model: &ModelId,
        prompt: &str,
        record: impl Fn(Way, &str) -> Result<(), Failure>,
    ) -> Result<String, Failure> {
        let digest = Digest::of_parts([&model.to_string(), prompt]);
        let stem = format!("{}-{}", Topic::new(conversation), digest.short());
        let (request, answer) =
            (self.folder.join(format!("{stem}{REQUEST_ENDING}")), format!("{stem}{ANSWER_ENDING}"));
        let shortcut = self.shortcut(format!("{stem}{REQUEST_ENDING}"), prompt);
        let answer_file = self.folder.join(&answer);
        if answer_file.metadata().is_ok_and(|file| file.len() > MAX_RESPONSE_BYTES as u64) {
            return Err(Failure::Failed(format!("{answer} is larger than {MAX_RESPONSE_MIB} MiB")));
        }
        let written =
            files::read_optional(&answer_file).map_err(|error| Failure::Failed(error.message))?;
        if let Some(text) = written.filter(|text| !text.trim().is_empty()) {
            return Ok(text);
        }
        let is_named = *model != Exchange::default_model();
        let meant_for = if is_named { format!(" It is meant for {model}.") } else { String::new() };
        let header =
            format!(include_str!("../prompts/exchange.md"), answer = answer, meant_for = meant_for);
        let text = format!("{header}{shortcut}\n{prompt}");
        let place = std::path::absolute(&request).unwrap_or_else(|_| request.clone());
        record(Way::Exchange { destination: &place.to_string_lossy() }, &text)?;
        files::replace_private(&request, text.as_bytes())
            .map_err(|cause| Failure::Fatal(Error::file("write", &request, cause).message))?;
        self.pending().insert(request);
        Err(Failure::Waiting)
    }

    /// A line for the header, if the prompt starts as an earlier one does.
    fn shortcut(&self, name: String, prompt: &str) -> String {
        let mut latest = locked(&self.latest);
        let line = Repeat::of(prompt, &latest).map(|Repeat { name, lines, .. }| {
            // The header has two lines, and a blank one follows.
            format!(
                "If you have read {name}, go on at line {}: up to there it is the same.\n",
                lines + 4
            )
        });
        latest.push((name, prompt.to_owned()));
        if latest.len() > REQUESTS_COMPARED {
            latest.remove(0);
        }
        line.unwrap_or_default()
    }

    /// The error that ends a run that cannot go on without answers.
    pub fn waiting(&self) -> Error {
        let pending = self.pending();
        let list: String = pending.iter().map(|path| format!("\n{}", path.display())).collect();
        Error::waiting(format!("waiting for {}:{list}", count(pending.len(), "answer"))).help(
            "answer each NAME.request.md in NAME.answer.json, then run the same command again",
        )
    }
}
