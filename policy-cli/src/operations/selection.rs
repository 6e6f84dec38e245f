//! Which operations `resolve` and `reopen` change: one, those in a file, or those that a filter finds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use policy_ledger::operations::Listed;
use policy_ledger::{Backend, Error, Ledger};
use serde_json::{Value, json};

use super::Scope;
use super::show::told;
use super::story::{heading, why};
use crate::answer::{Answer, Failure, Status};
use crate::files::Source;
use crate::progress;
use crate::text::{count, paragraph, table};

const MAX_FILE_BYTES: usize = 4 << 20;
const PAGE: u32 = 1_000;
const MOST_SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Selection {
    /// The key that the application or its caller gave it, or a durable call's wire key or reference
    #[arg(group = "which")]
    key: Option<String>,
    /// In place of a key: all that are in review, and that the other options leave
    #[arg(long, group = "which")]
    all: bool,
    /// In place of a key: a file that has one on each line
    #[arg(long, value_name = "FILE", group = "which")]
    from: Option<PathBuf>,
    /// Only those that `list` gives this reason for, such as gave_up
    #[arg(long, value_name = "REASON", conflicts_with = "key")]
    why: Option<String>,
    /// With --all or --from, make the changes. Without it, they are only shown
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    pub scope: Scope,
}

impl Selection {
    /// `done` says what `change` does, as in "reopened". One refusal does not stop the rest.
    pub async fn change<DB: Backend>(
        &self,
        ledger: &Ledger<DB>,
        done: &str,
        change: impl AsyncFn(&Listed) -> Result<(), Failure>,
    ) -> Result<Answer, Failure> {
        let candidates = match (&self.key, &self.from) {
            (Some(key), _) => {
                let only = self.scope.find(ledger, key).await?;
                change(&only).await?;
                return Ok(told(&ledger.overview(only.kind, &only.id).await?));
            }
            (_, Some(file)) => self.named_in(file, ledger).await?,
            _ => self.in_review(ledger).await?,
        };
        let progress = progress::counter("Working".into(), "operations");
        let mut lines = Vec::new();
        for listed in candidates {
            let why = match ledger.overview(listed.kind, &listed.id).await {
                Ok(overview) => why(&overview),
                Err(Error::Damaged(_)) => "damaged",
                Err(Error::NotFound) => continue,
                Err(error) => return Err(error.into()),
            };
            if self.why.as_ref().is_none_or(|wanted| wanted == why) {
                let refusal = if self.yes { change(&listed).await.err() } else { None };
                let mut line = heading(&listed);
                (line["why"], line["refusal"]) = (why.into(), refusal.map(|it| it.message).into());
                lines.push(line);
            }
            progress.inc(1);
        }
        Ok(self.answer(done, lines))
    }

    /// Every line must name one operation, so that a mistake in the file changes nothing.
    async fn named_in<DB: Backend>(
        &self,
        file: &Path,
        ledger: &Ledger<DB>,
    ) -> Result<Vec<Listed>, Failure> {
        let source = Source::read(file, MAX_FILE_BYTES)?;
        let (mut named, mut seen) = (Vec::new(), HashSet::new());
        let keys = (1..).zip(source.file.text().lines().map(str::trim));
        for (line, key) in keys.filter(|(_, key): &(u32, &str)| !key.is_empty()) {
            let found = self.scope.find(ledger, key).await;
            let found = found.map_err(|it| {
                Failure::new(format!("{}, line {line}: {}", source.name, it.message))
            })?;
            named.extend(seen.insert((found.kind, found.id.clone())).then_some(found));
        }
        Ok(named)
    }

    async fn in_review<DB: Backend>(&self, ledger: &Ledger<DB>) -> Result<Vec<Listed>, Failure> {
        let (mut filter, mut all) = (self.scope.filter(), Vec::new());
        filter.in_review = true;
        loop {
            let page = ledger.list(&filter, PAGE).await?;
            let Some(last) = page.last() else { return Ok(all) };
            filter.after = Some(last.clone());
            all.extend(page);
        }
    }

    fn answer(&self, done: &str, lines: Vec<Value>) -> Answer {
        let refused: Vec<_> = lines.iter().filter(|line| !line["refusal"].is_null()).collect();
        let changed = count(lines.len() - refused.len(), "operation");
        let (shown, last_column, ending) = match (self.yes, refused.len()) {
            (false, _) => (
                lines.iter().collect(),
                "why",
                format!("Nothing was changed. With --yes, {changed} would be {done}."),
            ),
            (true, 0) => (Vec::new(), "why", format!("{changed} {done}.")),
            (true, count) => {
                (refused.clone(), "refusal", format!("{changed} {done}, and {count} refused."))
            }
        };
        let columns = ["key", "operation", "tenant", last_column];
        let cells =
            |line: &&Value| columns.map(|name| line[name].as_str().unwrap_or_default().to_owned());
        let mut text = String::new();
        if !shown.is_empty() {
            let mut rows = vec![columns.map(str::to_uppercase)];
            rows.extend(shown.iter().take(MOST_SHOWN).map(cells));
            text += &table(&rows, columns.len());
            text.extend(
                shown.get(MOST_SHOWN).map(|_| format!("and {} more\n", shown.len() - MOST_SHOWN)),
            );
            text.push('\n');
        }
        text += &paragraph(&ending);
        let status = Status::of(!refused.is_empty(), false);
        Answer { status, text, json: json!({ "is_dry_run": !self.yes, "operations": lines }) }
    }
}
