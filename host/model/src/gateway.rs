//! The path of every request: answer cache, cache priming, concurrency, budget and retries.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use prism_core::{Digest, Error, ModelId, Price, Result, Usage, locked};
use prism_guard::audit::{Contents, Event, Way};
use prism_guard::net::Egress;
use prism_storage::Store;
use prism_storage::progress::Progress;
use tokio::sync::{Semaphore, SetOnce};
use tokio::time::Instant;

use crate::breaker::Breaker;
use crate::budget::{Allowance, Budget, Reservation, Tokens};
use crate::cache::{self, AnswerCache};
use crate::exchange::Exchange;
use crate::priming::{Hold, Priming};
use crate::provider::{Provider, Route};
use crate::request::{Failure, Reply, Request};
use crate::settings::ModelSettings;
use crate::wire::Call;
use crate::{command, http, retry, transcript};

/// What the gateway keeps about one conversation.
pub(crate) struct ConversationState {
    pub name: String,
    pub model: ModelId,
    /// The seconds that its requests may take in all.
    pub timeout: u64,
    /// What they have taken, without their waits in prism's own queues.
    pub spent: Duration,
    pub usage: Usage,
    /// The answer cache's key of each request so far.
    pub cache_keys: Vec<Digest>,
}

impl ConversationState {
    fn contents<'a>(&'a self, request: &'a Request) -> Contents<'a> {
        Contents { model: Some(&self.model), asker: Some(&self.name), files: Some(&request.files) }
    }
}

/// All models of one run, under one budget.
pub struct Gateway {
    providers: BTreeMap<ModelId, Provider>,
    prices: BTreeMap<ModelId, Price>,
    egress: Egress,
    /// For the models whose provider has a client certificate.
    own_egresses: BTreeMap<ModelId, Egress>,
    exchange: Option<Exchange>,
    budget: Budget,
    pub allowance: Option<Arc<dyn Allowance>>,
    slots: Semaphore,
    provider_slots: HashMap<String, Semaphore>,
    priming: Priming,
    /// For each provider, why no further request to it can succeed.
    halted: HashMap<String, SetOnce<Failure>>,
    breakers: BTreeMap<ModelId, Breaker>,
    usage: Mutex<Usage>,
    pub(crate) cache: AnswerCache,
    pub(crate) tool_turns: u32,
    pub(crate) progress: Arc<Progress>,
}

impl Gateway {
    /// Fails if a model that `config` names is unusable. `answers` is the answer cache's folder.
    pub fn new(
        config: &ModelSettings,
        egress: Egress,
        progress: &Arc<Progress>,
        exchange: Option<Exchange>,
        answers: Option<(Store, PathBuf)>,
        need_keys: bool,
    ) -> Result<Gateway> {
        let (mut providers, mut provider_slots) = (BTreeMap::new(), HashMap::new());
        let mut own_egresses = BTreeMap::new();
        for model in config.models.iter().copied() {
            let provider =
                Provider::resolve(config.providers, model, exchange.is_some(), need_keys)?;
            if config.max_cost.is_some() && !config.prices.contains_key(model) {
                return Err(Error::input(format!("--max-cost needs the price of {model}, which is unknown"))
                    .help(format!("set `input` and `output` under [prices.\"{model}\"] in your config.toml, or use --max-tokens")));
            }
            match &provider.route {
                Route::Http(endpoint) => {
                    own_egresses.extend(endpoint.prepare(&egress)?.map(|own| (model.clone(), own)));
                }
                Route::Agent(agent) => {
                    egress.admit_program(&provider.destination())?;
                    if need_keys {
                        agent.locate()?;
                    }
                }
                Route::Command(_) | Route::Exchange => {}
            }
            if let Some(most) = provider.concurrency {
                provider_slots.insert(model.provider().to_owned(), Semaphore::new(most));
            }
            providers.insert(model.clone(), provider);
        }
        Ok(Gateway {
            halted: providers.keys().map(|id| (id.provider().to_owned(), SetOnce::new())).collect(),
            breakers: providers.keys().map(|id| (id.clone(), Breaker::default())).collect(),
            providers,
            provider_slots,
            prices: config.prices.clone(),
            egress,
            own_egresses,
            // Exchange answers are read afresh, so that their author can correct them.
            cache: AnswerCache::new(if exchange.is_none() { answers } else { None }),
            exchange,
            budget: Budget::new(config),
            allowance: None,
            slots: Semaphore::new(config.concurrency),
            priming: Priming::default(),
            usage: Mutex::default(),
            tool_turns: config.tool_turns,
            progress: progress.clone(),
        })
    }

    /// # Panics
    /// If the configuration did not name `model`.
    pub fn provider(&self, model: &ModelId) -> &Provider {
        &self.providers[model]
    }

    pub fn offers_tools(&self, model: &ModelId) -> bool {
        self.provider(model).tools && self.tool_turns > 0
    }

    /// What the whole run has used so far.
    pub fn usage(&self) -> Usage {
        *locked(&self.usage)
    }

    /// Whether no reviewer can have seen another's answer.
    pub fn answers_are_independent(&self) -> bool {
        self.exchange.as_ref().is_none_or(|exchange| exchange.independent)
    }

    /// The error that ends a run in which a request met [`Failure::Waiting`].
    pub fn waiting(&self) -> Error {
        self.exchange.as_ref().expect("only an exchange makes a request wait").waiting()
    }

    /// The bound on this run, if nobody has set a budget.
    pub fn default_limit(&self) -> Option<u64> {
        self.budget.default_limit.as_ref().map(|limit| limit.load(Ordering::Relaxed))
    }

    pub fn raise_default_limit(&self, tokens: u64) {
        self.budget.default_limit.iter().for_each(|limit| limit.store(tokens, Ordering::Relaxed));
    }

    /// Whether the answer cache serves `request`.
    pub fn has_answer(&self, model: &ModelId, request: &Request) -> bool {
        self.cache.get(&self.cache_key(model, request)).is_some()
    }

    fn cache_key(&self, model: &ModelId, request: &Request) -> Digest {
        let provider = self.provider(model);
        let route = match &provider.route {
            Route::Http(endpoint) => {
                serde_json::json!([endpoint.url.as_str(), endpoint.body, provider.schema])
            }
            Route::Command(command) => serde_json::json!(command),
            Route::Agent(agent) => serde_json::json!({"agent": agent.words()}),
            Route::Exchange => serde_json::Value::Null,
        };
        let parts = (cache::FORMAT, route, model, request);
        Digest::of(serde_json::to_vec(&parts).expect("a request is plain data"))
    }

    /// One reply, from the answer cache or the model.
    pub(crate) async fn ask(
        &self,
        state: &mut ConversationState,
        request: &Request,
    ) -> Result<Reply, Failure> {
        let key = self.cache_key(&state.model, request);
        state.cache_keys.push(key.clone());
        if let Some(reply) = self.cache.get(&key) {
            self.audit_reuse(state.contents(request), &reply.text)?;
            self.progress.trace(&state.name, "answered from the cache".into());
            self.add_usage(state, Usage { reused_answers: 1, ..Usage::default() });
            return Ok(reply);
        }
        let halted = &self.halted[state.model.provider()];
        let reply = tokio::select! {
            biased;
            failure = halted.wait() => Err(failure.clone()),
            reply = self.send(state, request) => reply,
        };
        match &reply {
            Ok(reply) => self.cache.put(&key, reply),
            Err(fatal @ Failure::Fatal(_)) => halted.set(fatal.clone()).unwrap_or_default(),
            Err(_) => {}
        }
        reply
    }

    async fn send(
        &self,
        state: &mut ConversationState,
        request: &Request,
    ) -> Result<Reply, Failure> {
        let provider = self.provider(&state.model);
        let input = provider.rate.tokens(request.bytes());
        let context = provider.context_tokens;
        let Some(room) = context.checked_sub(input).filter(|room| *room >= 256) else {
            return Err(Failure::Failed(format!(
                "about {input} tokens do not fit the provider's `context-tokens` of {context}"
            )));
        };
        let hold =
            if provider.cache { self.priming.enter(&state.model, request).await } else { None };
        let _provider_slot = match self.provider_slots.get(state.model.provider()) {
            Some(slots) => slots.acquire().await.ok(),
            None => None,
        };
        let _slot = self.slots.acquire().await;
        let breaker = &self.breakers[&state.model];
        breaker.admit()?;
        let price = self.prices.get(&state.model).copied();
        let mut reservation =
            self.budget.reserve(input, provider.output_tokens.min(room), price).await?;
        if let Some(allowance) = &self.allowance {
            reservation.draw_on(&**allowance).await?;
        }

        let step = format!("request of about {input} tokens to {}", provider.destination());
        self.progress.trace(&state.name, step);
        let started = Instant::now();
        let deadline = started + Duration::from_secs(state.timeout).saturating_sub(state.spent);
        let call = Call {
            request,
            provider,
            model: state.model.name(),
            output_cap: reservation.output_cap(),
        };
        let delivery = self.deliver(state, &call, &mut reservation, hold, deadline);
        let reply = tokio::time::timeout_at(deadline, delivery).await;
        let reply = reply.unwrap_or(Err(Failure::TimedOut(state.timeout)));
        state.spent += started.elapsed();
        breaker.note(&reply);
        // Where nobody counted, the estimate stands in, so that the budget still binds.
        if reservation.used == Tokens::default()
            && matches!(reply, Ok(_) | Err(Failure::TimedOut(_) | Failure::Waiting))
        {
            reservation.used = Tokens::estimated(&provider.rate, request, reply.as_ref().ok());
        }
        if reservation.used != Tokens::default() {
            self.add_usage(state, reservation.used.usage(price.as_ref()));
        }
        reply
    }

    async fn deliver(
        &self,
        state: &ConversationState,
        call: &Call<'_>,
        reservation: &mut Reservation<'_>,
        hold: Option<Hold>,
        deadline: Instant,
    ) -> Result<Reply, Failure> {
        let (request, contents) = (call.request, state.contents(call.request));
        let record = |way: Way, text: &str| {
            self.egress.record(way, text.as_bytes(), contents).map_err(Failure::fatal)
        };
        let endpoint = match &call.provider.route {
            Route::Http(endpoint) => endpoint,
            Route::Command(words) => {
                let prompt = request.transcript();
                record(Way::Command { destination: &words[0] }, &prompt)?;
                return Ok(transcript::reply(&command::run(words, &prompt).await?, call.model));
            }
            Route::Agent(agent) => {
                let prompt = request.transcript();
                record(Way::Command { destination: agent.program() }, &prompt)?;
                return agent.ask(&prompt, &mut reservation.used).await;
            }
            Route::Exchange => {
                let exchange = self.exchange.as_ref().expect("only an exchange gives this route");
                let answer =
                    exchange.answer(&state.name, &state.model, &request.transcript(), record)?;
                self.audit_reuse(contents, &answer)?;
                return Ok(transcript::reply(&answer, call.model));
            }
        };
        let (release, reservation) = (hold.map(Hold::until_released), Mutex::new(reservation));
        let on_data = || {
            release.iter().for_each(|release| release.send_replace(()));
            self.progress.heard(&state.name);
        };
        let egress = self.own_egresses.get(&state.model).unwrap_or(&self.egress);
        let delivery = http::Delivery::new(egress, endpoint, call, contents);
        let attempt = || async {
            let (outcome, used) = delivery.attempt(&on_data).await;
            locked(&reservation).used += used;
            outcome
        };
        let before_retry = |attempts: u32, pause: Duration| {
            locked(&reservation).renew()?;
            let step =
                format!("attempt {attempts} failed; retrying in {:.1} s", pause.as_secs_f64());
            self.progress.trace(&state.name, step);
            Ok(())
        };
        retry::with_retries(attempt, deadline, before_retry).await
    }

    fn audit_reuse(&self, contents: Contents, answer: &str) -> Result<(), Failure> {
        let event = Event::Reuse { answer: Digest::of(answer), contents };
        self.egress.audit.record(event).map_err(Failure::fatal)
    }

    fn add_usage(&self, state: &mut ConversationState, usage: Usage) {
        state.usage += usage;
        *locked(&self.usage) += usage;
    }
}
