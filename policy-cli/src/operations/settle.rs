//! `indoubt operations resolve` and `reopen`.

use policy_core::evidence::EffectState;
use policy_ledger::operations::{Kind, Listed};
use policy_ledger::{Backend, Ledger, OperationId, Resolution};
use serde_json::value::RawValue;

use super::selection::Selection;
use crate::answer::{Answer, Failure};

#[derive(clap::Args)]
pub struct Resolve {
    #[command(flatten)]
    pub selection: Selection,
    /// What you found
    #[arg(long = "as", value_name = "FINDING")]
    finding: Finding,
    /// Your name, for the record
    #[arg(long, value_name = "NAME")]
    by: String,
    /// With committed, the result that callers and the hook are given. A durable call's is JSON
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["all", "from"])]
    result: Option<String>,
    /// Which effect, counted from 1, if a served operation has several whose outcome is unknown
    #[arg(long, value_name = "NUMBER", value_parser = clap::value_parser!(u8).range(1..))]
    effect: Option<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Finding {
    /// It happened
    Committed,
    /// It did not happen, and is no longer wanted
    Absent,
    /// It did not happen, or a duplicate is acceptable: send it again
    Retry,
    /// You have dealt with a hook that kept failing, or with an operation that committed only in
    /// part
    Acknowledged,
}

#[derive(clap::Args)]
pub struct Reopen {
    #[command(flatten)]
    pub selection: Selection,
    /// Your name, for the record
    #[arg(long, value_name = "NAME")]
    by: String,
}

pub async fn resolve<DB: Backend>(
    ledger: &Ledger<DB>,
    arguments: &Resolve,
) -> Result<Answer, Failure> {
    if arguments.result.is_some() && arguments.finding != Finding::Committed {
        return Err(Failure::new("--result goes only with --as committed"));
    }
    let finding = clap::ValueEnum::to_possible_value(&arguments.finding).unwrap_or_default();
    let resolve = async |Listed { kind, id, .. }: &Listed| match kind {
        Kind::Call => resolve_call(ledger, id, arguments).await,
        Kind::Served => resolve_served(ledger, id, arguments).await,
    };
    arguments
        .selection
        .change(ledger, &format!("resolved as {}", finding.get_name()), resolve)
        .await
}

pub async fn reopen<DB: Backend>(
    ledger: &Ledger<DB>,
    Reopen { selection, by }: &Reopen,
) -> Result<Answer, Failure> {
    let reopen = async |Listed { kind, id, .. }: &Listed| match kind {
        Kind::Call => Ok(ledger.reopen_call(id, by).await.map(drop)?),
        Kind::Served => Ok(ledger.reopen(id, by).await.map(drop)?),
    };
    selection.change(ledger, "reopened", reopen).await
}

impl Finding {
    fn resolution(self) -> Option<Resolution> {
        match self {
            Self::Committed => Some(Resolution::Committed),
            Self::Absent => Some(Resolution::Absent),
            Self::Retry => Some(Resolution::Retry),
            Self::Acknowledged => None,
        }
    }
}

async fn resolve_call<DB: Backend>(
    ledger: &Ledger<DB>,
    id: &OperationId,
    arguments: &Resolve,
) -> Result<(), Failure> {
    let Resolve { finding, by, result, effect, .. } = arguments;
    if effect.is_some_and(|effect| effect > 1) {
        return Err(Failure::new("a durable call has one effect"));
    }
    let result = result.as_deref().map(serde_json::from_str::<&RawValue>).transpose();
    let result = result.map_err(|why| Failure::new(format!("--result is not JSON: {why}")))?;
    match (finding.resolution(), result) {
        (None, _) => ledger.acknowledge_call(id, by).await?,
        (_, Some(result)) => ledger.resolve_call_with_result(id, &result, by).await?,
        (Some(resolution), _) => ledger.resolve_call(id, resolution, by).await?,
    };
    Ok(())
}

async fn resolve_served<DB: Backend>(
    ledger: &Ledger<DB>,
    id: &OperationId,
    arguments: &Resolve,
) -> Result<(), Failure> {
    let Resolve { finding, by, result, effect, .. } = arguments;
    let Some(resolution) = finding.resolution() else {
        return Ok(ledger.acknowledge(id, by).await.map(drop)?);
    };
    let effects = ledger.overview(Kind::Served, id).await?.status.effects;
    let in_doubt = effects.iter().enumerate().filter(|(_, it)| it.state <= EffectState::InFlight);
    let effect = match (effect, &in_doubt.map(|(index, _)| index).collect::<Vec<_>>()[..]) {
        (Some(number), _) => usize::from(*number) - 1,
        (None, []) => 0,
        (None, [only]) => *only,
        (None, _) => {
            return Err(Failure::new(
                "several of its effects are in doubt; name one with --effect",
            ));
        }
    };
    match result {
        Some(result) => ledger.resolve_with_result(id, effect, result.as_bytes(), by).await?,
        None => ledger.resolve(id, effect, resolution, by).await?,
    };
    Ok(())
}
