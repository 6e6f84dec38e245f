//! `indoubt operations show`.

use policy_ledger::operations::{Kind, Overview};
use policy_ledger::{Backend, Ledger};
use serde_json::{Value, json};

use super::Target;
use super::story::{add_call_details, answers, heading, sentence, timestamp, why};
use crate::answer::{Answer, Failure, Status};
use crate::text::{hanging, paragraph};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    pub target: Target,
    /// Also print the stored payload and result, which can hold personal data
    #[arg(long)]
    payload: bool,
}

pub async fn show<DB: Backend>(
    ledger: &Ledger<DB>,
    arguments: &Arguments,
) -> Result<Answer, Failure> {
    let listed = arguments.target.scope.find(ledger, &arguments.target.key).await?;
    let overview = ledger.overview(listed.kind, &listed.id).await?;
    let mut answer = told(&overview);
    if arguments.payload {
        let result = overview.result.as_deref().map(String::from_utf8_lossy);
        answer.text.push('\n');
        for (name, stored) in
            [("payload", overview.payload.as_deref()), ("result", result.as_deref())]
        {
            answer.text += &format!("The {name}: {}\n", stored.unwrap_or("none is stored"));
            // It stays text, so that no number is rounded.
            answer.json[name] = stored.into();
        }
    }
    Ok(answer)
}

/// The playground's Incident view reads `summary` and `story` from the JSON.
pub fn told(overview: &Overview) -> Answer {
    let (id, kind) = (&overview.listed.id, overview.listed.kind);
    let what = if kind == Kind::Call { "The durable call" } else { "The served operation" };
    let title = format!(
        "{what} `{}`, under the key `{}`, for the tenant `{}`.",
        id.operation(),
        id.key(),
        id.tenant()
    );
    let (mut text, mut summary, mut story) = (paragraph(&title) + "\n", Vec::new(), Vec::new());
    for (question, answer) in answers(overview) {
        text += &hanging(&format!("{question:23}"), &answer);
        summary.push(json!({ "question": question, "answer": answer }));
    }
    text.push('\n');
    for step in &overview.steps {
        let (at, says) = (timestamp(step.at_ms), sentence(step));
        text += &hanging(&format!("  {at}  "), &says);
        let mut line = json!(step);
        (line["at"], line["says"]) = (at.into(), says.into());
        story.push(line);
    }
    let mut json = heading(&overview.listed);
    add_call_details(&mut json, overview);
    for (name, value) in [
        ("format", Value::from(1)),
        ("title", title.into()),
        ("stage", overview.stage.name().into()),
        ("why", why(overview).into()),
        ("would_be_sent", overview.would_be_sent.into()),
        ("verdict", overview.verdict.name().into()),
        ("status", json!(overview.status)),
        ("identities", overview.identities.clone().into()),
        ("summary", summary.into()),
        ("story", story.into()),
    ] {
        json[name] = value;
    }
    Answer { status: Status::Fine, text, json }
}
