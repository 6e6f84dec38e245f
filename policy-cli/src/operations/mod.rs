//! `indoubt operations`: a ledger's served operations and durable calls, for the person on call.

mod database;
mod list;
mod selection;
mod settle;
mod show;
mod story;

use clap::Subcommand;
use policy_ledger::operations::{Filter, Kind, Listed};
use policy_ledger::{Backend, Ledger};

use crate::answer::{Answer, Failure};
use database::Opened;

/// Enough to show what a key could mean.
const MOST_CANDIDATES: u32 = 10;

#[derive(Subcommand)]
pub enum Command {
    /// List what is unfinished or needs a person, oldest first
    List(list::Arguments),
    /// Tell one operation's story, and say what to check
    Show(show::Arguments),
    /// Record what you found out. A worker then runs the application's hook
    Resolve(settle::Resolve),
    /// Have workers take an operation up again, after an outage or once its hook is mended
    Reopen(settle::Reopen),
}

/// The database, and which of its operations.
#[derive(clap::Args)]
pub struct Scope {
    /// sqlite://PATH or postgres://... A Postgres password can be given in PGPASSWORD
    #[arg(long, value_name = "URL", env = "DATABASE_URL", hide_env_values = true)]
    database: String,
    /// The ledger's Postgres schema, if the application chose one
    #[arg(long, value_name = "NAME")]
    schema: Option<String>,
    /// Only this tenant's
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
    /// Only those of this name, such as charge or "POST /orders"
    #[arg(long, value_name = "NAME")]
    operation: Option<String>,
    /// Only calls that the application made, or only requests that it served
    #[arg(long, value_parser = ["call", "served"])]
    kind: Option<String>,
}

/// One operation.
#[derive(clap::Args)]
pub struct Target {
    /// The key that the application or its caller gave it, or a durable call's wire key or reference
    key: String,
    #[command(flatten)]
    scope: Scope,
}

pub fn perform(command: &Command) -> Result<Answer, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Failure::new(error.to_string()))?;
    let scope = match command {
        Command::List(list::Arguments { scope, .. }) => scope,
        Command::Show(show::Arguments { target, .. }) => &target.scope,
        Command::Resolve(settle::Resolve { selection, .. })
        | Command::Reopen(settle::Reopen { selection, .. }) => &selection.scope,
    };
    runtime.block_on(async {
        match database::open(&scope.database, scope.schema.as_deref()).await? {
            Opened::Sqlite(ledger) => perform_on(ledger, command).await,
            Opened::Postgres(ledger) => perform_on(ledger, command).await,
        }
    })
}

async fn perform_on<DB: Backend>(ledger: Ledger<DB>, command: &Command) -> Result<Answer, Failure> {
    let answer = match command {
        Command::List(arguments) => list::list(&ledger, arguments).await,
        Command::Show(arguments) => show::show(&ledger, arguments).await,
        Command::Resolve(arguments) => settle::resolve(&ledger, arguments).await,
        Command::Reopen(arguments) => settle::reopen(&ledger, arguments).await,
    };
    ledger.pool().close().await;
    answer
}

impl From<policy_ledger::Error> for Failure {
    fn from(error: policy_ledger::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl Scope {
    fn filter(&self) -> Filter {
        let mut filter = Filter::default();
        (filter.tenant, filter.operation) = (self.tenant.clone(), self.operation.clone());
        filter.kind = self.kind.as_deref().and_then(kind_named);
        filter
    }

    async fn find<DB: Backend>(&self, ledger: &Ledger<DB>, key: &str) -> Result<Listed, Failure> {
        let mut filter = self.filter();
        filter.key = Some(key.into());
        let mut found = ledger.list(&filter, MOST_CANDIDATES).await?;
        if found.is_empty() {
            filter.destination_id = filter.key.take();
            found = ledger.list(&filter, MOST_CANDIDATES).await?;
        }
        match &found[..] {
            [only] => Ok(only.clone()),
            [] => Err(Failure::new(format!(
                "no operation is on record under the key or reference `{key}`; `indoubt operations list` gives the keys"
            ))),
            several => {
                let options = |Listed { kind, id, .. }: &Listed| {
                    let (tenant, operation) = (id.tenant(), id.operation());
                    format!(
                        "\n  {:?} --kind {} --tenant {tenant:?} --operation {operation:?}",
                        id.key(),
                        kind.name()
                    )
                };
                let choices: String = several.iter().map(options).collect();
                Err(Failure::new(format!(
                    "several operations have the key or reference `{key}`; choose one:{choices}"
                )))
            }
        }
    }
}

fn kind_named(name: &str) -> Option<Kind> {
    [Kind::Call, Kind::Served].into_iter().find(|kind| kind.name() == name)
}
