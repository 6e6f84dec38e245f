//! "Try a reply": what a client under the policy would do with a pasted response.

use policy_core::call::{KeyOrigin, Outcome};
use policy_core::evidence::Verdict;
use policy_core::protocol::http::{Reply, follows_redirect, options_for};
use policy_core::{AttemptEffect, Destination, Observation, Policy, RetryHint, Signal};
use policy_sim::incident::meaning;
use policy_sim::read_reply;
use serde::{Deserialize, Serialize};
use yew::prelude::*;

use super::draft::Draft;
use super::pasted_reply::{PastedReply, without_meter};
use super::reading::Reading;
use super::settings::reply_rules;
use crate::advice_badge::badge;
use crate::editor::Editor;
use crate::field::{Field, Note, TextArea, choices};
use crate::widgets::{hint, panel, with_code};
use crate::words::counted;

const METHODS: [&str; 5] = ["POST", "PUT", "PATCH", "DELETE", "GET"];
const EXAMPLE: [&str; 3] =
    ["POST", "/", "HTTP/1.1 200 OK\n\n{\"ok\": false, \"error\": \"channel_not_found\"}"];
const BROKEN_JSON: &str = "The body starts as JSON, but is not JSON, so none of its fields is read. If you copied anything with it, such as a shell prompt, remove that.";
/// Each costs another reading of the reply.
const MOST_HEADERS_TRIED: usize = 64;
const MAX_REPLY_BYTES: usize = 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TriedReply {
    method: String,
    /// Or a whole URL.
    path: String,
    text: String,
}

impl Default for TriedReply {
    fn default() -> Self {
        let [method, path, text] = EXAMPLE.map(str::to_owned);
        Self { method, path, text }
    }
}

pub fn trial(draft: &Editor<Draft>, reading: &Reading) -> Html {
    let tried = draft.value.reply.clone().unwrap_or_default();
    let edit = |part: fn(&mut TriedReply) -> &mut String| {
        draft.edit(move |draft, text| *part(draft.reply.get_or_insert_default()) = text)
    };
    let answer = match &reading.policy {
        None => hint("Fix the settings to try a reply."),
        Some(_) if tried.text.trim().is_empty() => Html::default(),
        Some(policy) => {
            answer(policy, &tried).unwrap_or_else(|why| Note::error(why.to_owned()).draw())
        }
    };
    let content = html! {
        <>
            { hint("Paste a response, as curl -i or -v prints it, or only its JSON. It stays in this tab.") }
            <div class="fields">
                <Field label="The request's method" value={tried.method}
                    choices={choices("", &METHODS)} on_change={edit(|it| &mut it.method)} />
                <Field label="The request's path" value={tried.path} on_change={edit(|it| &mut it.path)} />
            </div>
            <div class="source">
                <TextArea label="The reply" value={tried.text} rows={5} on_change={edit(|it| &mut it.text)} />
            </div>
            <div class="trial" data-testid="trial" aria-live="polite">
                { for reading.refusal().map(|it| it.draw()) }
                { answer }
            </div>
        </>
    };
    panel("Try a reply", "", content)
}

/// The same steps as the clients take: the request's options, the reply's signal, and the call.
fn answer(policy: &Policy, tried: &TriedReply) -> Result<Html, &'static str> {
    if tried.text.len() > MAX_REPLY_BYTES {
        return Err("The playground tries a reply of at most 1 MiB.");
    }
    let text = without_meter(&tried.text);
    let replies = PastedReply::read_all(&text)?;
    let (method, path) = replies[0].request.unwrap_or((&tried.method, &tried.path));
    let path = path_of(path);
    let options = options_for(policy, method, &path, false);
    let destination = options.contract(policy).destination();
    // curl follows redirects that the client does not.
    let is_followed = |(hops, pasted): &(usize, &PastedReply)| {
        let status = pasted.status.unwrap_or(200);
        matches!(status, 301..=303 | 307 | 308)
            && pasted.header("location").is_some()
            && follows_redirect(status, *hops, destination == Destination::ReadOnly)
    };
    let Some((hops, pasted)) = replies.iter().enumerate().find(|it| !is_followed(it)) else {
        return Ok(hint(
            "The client would follow this redirect. Paste the reply that it leads to below it.",
        ));
    };
    let mut reply = Reply::new(method, pasted.status.unwrap_or(200));
    reply.path = Some(&path);
    reply.assumed_destination = Some(options.assumed_destination);
    (reply.moved, reply.body_lost) = (hops > 0, pasted.is_cut);
    let body = Some(&*pasted.body).filter(|_| !pasted.is_cut);
    let now = js_sys::Date::now() as u64;
    let seen = read_reply(policy, &reply, &pasted.headers, body, now);
    let matters = |name: &&str| {
        let others = Vec::from_iter(pasted.headers.iter().copied().filter(|it| it.0 != *name));
        read_reply(policy, &reply, &others, body, now) != seen
    };
    let names = pasted.headers.iter().map(|(name, _)| *name).take(MOST_HEADERS_TRIED);
    let decisive =
        names.filter(matters).map(|name| format!("Its `{name}` header changes how it is read."));
    let broken = body
        .filter(|it| it.starts_with(['{', '[']) && !is_json(it))
        .map(|_| Note::warning(BROKEN_JSON.to_owned()));
    let call = policy.rehearse(options, seen);
    let mut with_own_key = options;
    with_own_key.key = KeyOrigin::Supplied;
    let conclusion = |outcome: &Outcome| (outcome.verdict, outcome.retry_advice);
    let own_key = policy.rehearse(with_own_key, seen).outcome().map(conclusion);
    let own_key = own_key.filter(|_| own_key != call.outcome().map(conclusion)).map(|(verdict, advice)| html! {
        <p data-testid="own-key">
            { with_code("If you pass your own `key`, a process that crashed may have sent it already. Unless you mark it `fresh`, the call then returns ") }
            <code>{ verdict.name() }</code>{ ". Its advice: " }{ badge(advice) }
        </p>
    });
    let stop = call.outcome().and_then(|it| it.stopped_by).map(|why| why.sentence());
    let stop = stop.filter(|why| !meaning(seen).contains(why));
    let unkeyed = match options.overrides_destination {
        true => ", because its path is not among the policy's key_paths",
        false => "",
    };
    let chain = (replies.len() > 1).then(|| {
        format!(
            "The text has {} replies. The client would end its attempt at the {}.",
            replies.len(),
            reply.status
        )
    });
    let status = if pasted.status.is_none() {
        " The text has no status, so it is taken for a 200."
    } else {
        ""
    };
    let is_in_doubt = call.outcome().is_some_and(|it| it.verdict == Verdict::Indeterminate);
    let is_refusal = seen.signal().effect() == AttemptEffect::Absent;
    let layers = match policy.has_unseen_resends() && is_refusal && is_in_doubt {
        true => " Another layer can resend, so a refusal does not prove that no copy took effect.",
        false => "",
    };
    let has_polled = call.outcome().is_some_and(|it| it.attempts > policy.max_attempts());
    Ok(html! {
        <>
            { for broken.map(|it| it.draw()) }
            <p class="note neutral"><strong>{ seen.signal().name() }</strong>{ " " }{ meaning(seen) }</p>
            { for call.outcome().map(|outcome| ending(&format!("{method} {path}"), outcome)) }
            if has_polled {
                <p>{ "Those include polls, which do not count against max_attempts." }</p>
            }
            { for stop.map(|why| html! { <p>{ why }</p> }) }
            { for own_key }
            { grounds(policy, seen, body) }
            { for decisive.map(|words| html! { <p>{ with_code(&words) }</p> }) }
            { for chain.as_deref().map(hint) }
            { for pasted.request.map(|_| hint("The method and path come from the pasted request, and not from the fields above.")) }
            { hint(&format!(
                "This is for a new client with no hooks, outside a browser, that makes its own key. The request goes to a destination of kind {destination}{unkeyed}.{status}{layers}",
            )) }
        </>
    })
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(text).is_ok()
}

fn path_of(typed: &str) -> String {
    let typed = typed.trim().split(['?', '#']).next().unwrap_or_default();
    let after_host =
        typed.split_once("://").map(|(_, rest)| rest.split_once('/').unwrap_or_default().1);
    format!("/{}", after_host.unwrap_or(typed).trim_start_matches('/'))
}

fn ending(request: &str, outcome: &Outcome) -> Html {
    html! {
        <p data-testid="trial-outcome">
            { "If every attempt at " }<code>{ request }</code>{ " gets this reply, the call returns " }
            <code>{ outcome.verdict.name() }</code>
            { format!(" after {}. Its advice: ", counted(outcome.attempts.into(), "attempt")) }
            { badge(outcome.retry_advice) }
        </p>
    }
}

fn grounds(policy: &Policy, seen: Observation, body: Option<&str>) -> Html {
    let source = policy.source_of(seen).map(|it| it.to_string()).unwrap_or_default();
    let rules = [reply_rules(policy, "replies"), reply_rules(policy, "api_replies")].concat();
    let is_unread = seen.signal() == Signal::Unrecognised;
    let Some(rule) = seen.rule().and_then(|number| rules.get(usize::from(number) - 1)) else {
        let is_objection = is_unread && seen.hint() == RetryHint::Stop && seen.status() < Some(300);
        return html! {
            <p>
                { format!("No reply rule matched, so the defaults for {source} decided.") }
                if is_objection {
                    { with_code(" They doubt a success whose JSON has `ok: false` or `success: false`, or nothing but an error. A reply rule, or an `api` profile, can say what it means.") }
                }
            </p>
        };
    };
    let flaw = match body {
        None => Some("was cut off"),
        Some("") => Some("is empty. If the server sent one, paste it after a blank line"),
        Some(text) => (!is_json(text)).then_some("is not JSON"),
    };
    let needs_json = rule.iter().any(|(key, _)| ["field", "without"].contains(&&**key));
    if let Some(flaw) = flaw.filter(|_| is_unread && needs_json) {
        return html! { <p>{ format!("A reply rule tests a field of the body, and the client cannot tell whether it applies. The body {flaw}.") }</p> };
    }
    html! {
        <>
            <p>{ format!("Decided from {source}:") }</p>
            <pre>{ for rule.iter().map(|(key, value)| format!("{key} = {value}\n")) }</pre>
        </>
    }
}
