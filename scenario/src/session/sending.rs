//! A `send` step: its bodies get an id, a time and, in a live pool, a signature.

use nkeys::KeyPair;
use serde_json::{Value, json};
use vppflow_domain::input::MarketChoice;
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::quoted;
use vppflow_domain::signature::{Signable, VALID_MINUTES, holds_a_seed};
use vppflow_files::Options;
use vppflow_files::message::Stamp;

use super::{Session, Tally, check_refusal, verdict};
use crate::body::{self, Content};
use crate::matching::Matcher;
use crate::node::{Fault, Node, Shape};
use crate::report::Stop;
use crate::step::{Input, Step};

impl Session<'_> {
    /// Gives the position of the first event that the input led to.
    pub(super) fn send(
        &mut self,
        number: usize,
        step: &Step,
        input: &Input,
        tally: &mut Tally,
    ) -> Result<usize, Stop> {
        let creates = input.kind == Kind::Pool && self.market.is_none();
        if let Some(time) = input.at.as_ref().filter(|_| !creates) {
            self.move_the_clock(time)?;
        }
        let raw = input.raw.as_ref().map(|raw| self.fill(raw)?.text().map(str::to_owned));
        let raw = raw.transpose()?;
        let bodies = match &raw {
            Some(raw) => vec![serde_json::from_str(raw).unwrap_or_default()],
            None => self.bodies(number, step, input, tally)?,
        };
        if creates {
            self.learn_settings(&bodies[0]);
            self.start_the_clock(input.at.as_ref())?;
        }
        let mut first = None;
        for body in bodies {
            let text = raw.clone().map_or_else(|| self.finish(body, step, input), Ok)?;
            self.unanswered += usize::from(!input.waits);
            let from = self.publish(input.kind, text.as_bytes(), input.waits)?;
            first.get_or_insert(from);
            if input.waits {
                let was_rejected =
                    self.events.last().is_some_and(|it| it["data"]["error"].is_object());
                if creates && was_rejected {
                    (self.market, self.is_live) = (None, false);
                }
                self.check_result(step, input, tally)?;
            }
        }
        first.ok_or_else(|| step.place.fault("The file holds nothing to send.").into())
    }

    /// What the step says, laid over each body of its file.
    fn bodies(
        &self,
        number: usize,
        step: &Step,
        input: &Input,
        tally: &mut Tally,
    ) -> Result<Vec<Value>, Fault> {
        let (mut bodies, mut is_table) = (vec![json!({})], false);
        if let Some((source, options)) = &input.file {
            let (copy, market) = (self.workspace.copy_of(source), self.market.clone());
            match body::read(
                &copy,
                input.kind,
                &Options { market, ..options.clone() },
                &step.place,
            )? {
                Content::Message(body) => bodies = vec![body],
                Content::Table(table) => {
                    tally.details.extend(table.notes);
                    (bodies, is_table) = (table.bodies, true);
                }
            }
        }
        let said = input.body.as_ref().map(|it| self.fill(it)).transpose()?;
        for body in &mut bodies {
            if let Some(said) = &said {
                let date = body["market_date"].as_str().and_then(|date| date.parse().ok());
                let Value::Object(fields) = body::to_json(said, self.market.as_ref(), date)? else {
                    return Err(said.fault("A body must be a mapping."));
                };
                fields.into_iter().for_each(|(name, value)| body[name] = value);
            }
            if !is_table && body.get("id").is_none() {
                body["id"] = match input.kind {
                    Kind::Pool => json!(self.scenario.pool),
                    _ => json!(format!("step-{number}")),
                };
            }
        }
        if !is_table {
            return Ok(bodies);
        }
        let id = said.as_ref().and_then(|said| said.get("id")).map(Node::parse).transpose()?;
        let named = Stamp { id, received_at: None }.on_parts(input.kind, bodies);
        Ok(named.iter().map(|body| serde_json::from_str(body).expect("it was JSON")).collect())
    }

    /// A pool's mode, time zone and interval never change, so its first revision tells them.
    fn learn_settings(&mut self, pool: &Value) {
        let choice = pool.get("market").filter(|market| !market.is_null()).cloned();
        let choice = choice.and_then(|market| serde_json::from_value::<MarketChoice>(market).ok());
        self.market = Some(choice.unwrap_or_default().into());
        self.is_live = pool["mode"] == "LIVE";
    }

    fn finish(&mut self, mut body: Value, step: &Step, input: &Input) -> Result<String, Fault> {
        if !self.is_live && self.clock.is_some() && body.get("received_at").is_none() {
            body["received_at"] = json!(self.clock);
        }
        let has_a_signer = input.kind.may_be_signed() && input.signer.is_some();
        if self.is_live && (input.kind.is_signed() || has_a_signer) {
            if input.kind == Kind::Pool {
                self.hand_out_keys(&mut body);
            }
            self.sign(&mut body, step, input)?;
            if input.kind == Kind::Pool && step.rejected.is_none() {
                self.admin = admin_of(&body);
            }
        }
        let text = body.to_string();
        match holds_a_seed(&text) {
            true => Err(step
                .place
                .fault("The input holds a secret key, which the run's log would keep.")),
            false => Ok(text),
        }
    }

    /// Each person gets a key of the run's own, so that nothing that is signed here is good
    /// anywhere else, and a real pool's file can be rehearsed with none of its secrets.
    fn hand_out_keys(&mut self, pool: &mut Value) {
        for person in pool.get_mut("people").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(id) = person["id"].as_str() {
                let key = self.keys.entry(id.to_owned()).or_insert_with(KeyPair::new_user);
                person["public_key"] = json!(key.public_key());
            }
        }
    }

    /// Signs as the step says, or else as the person whom the body names, or else as an admin.
    fn sign(&self, body: &mut Value, step: &Step, input: &Input) -> Result<(), Fault> {
        let named = ["/approver/id", "/by", "/approval/approved_by/0"];
        let named = named.iter().find_map(|path| Some(body.pointer(path)?.as_str()?.to_owned()));
        let signer = match input.signer.as_ref().map(|it| self.fill(it)).transpose()? {
            Some(Node { shape: Shape::Bare(none), .. }) if none == "null" => return Ok(()),
            Some(given) if self.keys.contains_key(given.text()?) => Some(given.text()?.to_owned()),
            Some(given) => {
                return Err(given.place.unknown(
                    given.text()?,
                    "among the pool's people",
                    self.keys.keys(),
                ));
            }
            None => named.or_else(|| self.admin.clone()).or_else(|| admin_of(body)),
        };
        let (Some(signer), Some(now)) = (signer, self.now()) else { return Ok(()) };
        // A stranger signs too, for the pool to refuse.
        let key = self.keys.get(&signer).cloned().unwrap_or_else(KeyPair::new_user);
        let by = signer.parse().map_err(|cause| step.place.fault(cause))?;
        body.as_object_mut().and_then(|fields| fields.remove("signature"));
        let signable = Signable { pool: self.scenario.pool.as_str(), kind: input.kind, body };
        let signature = signable.sign(&key, by, now.plus_minutes(VALID_MINUTES / 2).to_string());
        body["signature"] = json!(signature);
        Ok(())
    }

    /// An input is to be accepted unless its step says otherwise.
    fn check_result(&self, step: &Step, input: &Input, tally: &mut Tally) -> Result<(), Stop> {
        let result = self.events.last().map_or(&Value::Null, |event| &event["data"]);
        let outcome = if input.is_duplicate { "DUPLICATE" } else { "ACCEPTED" };
        let mut matcher = Matcher::new(None);
        tally.assert(&mut matcher, |matcher| {
            if step.rejected.is_some() || result["outcome"] == "REJECTED" {
                return check_refusal(matcher, step, result.get("error"), outcome);
            }
            let expected = Node { place: step.place.clone(), shape: Shape::Bare(outcome.into()) };
            if result["outcome"] != outcome {
                matcher.differs(
                    "the result",
                    &expected,
                    result["outcome"].as_str().unwrap_or_default(),
                );
            }
            Ok(())
        })?;
        verdict(matcher)?;
        // The pool lets machines add fields, and so would let a misspelt `until` pass.
        let is_meant = step.expect.iter().any(|it| it.to_string().contains("ignored_fields"));
        let ignored = result["ignored_fields"].as_array().into_iter().flatten();
        let mut ignored = ignored.filter_map(|field| input.body.as_ref()?.entry(field.as_str()?));
        match ignored.next().filter(|_| !is_meant) {
            Some(entry) => {
                let (field, kind) = (quoted(&entry.key), input.kind);
                Err(entry
                    .place
                    .fault(format!("{field} is not a field of `{kind}`, and the pool ignored it."))
                    .into())
            }
            None => Ok(()),
        }
    }
}

fn admin_of(pool: &Value) -> Option<String> {
    let is_admin = |person: &&Value| {
        person["kind"] == "HUMAN"
            && person["roles"].as_array().is_some_and(|it| it.contains(&json!("admin")))
    };
    Some(pool["people"].as_array()?.iter().find(is_admin)?["id"].as_str()?.to_owned())
}
