//! Seeded programs that misuse their transaction in any order, judged by the rows. `SEED=n` runs
//! other programs.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

use policy_ledger::durable::{HookTransaction, Limits, Settled, Stage};
use policy_ledger::{Admitted, Ledger, Settings, Signal, Verdict};
use policy_tokio::{Client, Policy};
use sqlx::{Connection, Postgres};

use crate::store::{effects, run};
use crate::{Db, Store, id, running, tea};

on_both!(
    a_handlers_rows_commit_with_its_record_or_not_at_all,
    a_hooks_rows_commit_once_or_not_at_all
);

const PROGRAMS: usize = 150;

#[derive(Clone, Copy, Debug)]
enum Step {
    Insert,
    Nested { commits: bool },
    SearchPath,
    Control(&'static str),
    Broken(&'static str),
    GiveUp,
}

const STEPS: [Step; 15] = [
    Step::Insert,
    Step::Insert,
    Step::Insert,
    Step::Nested { commits: true },
    Step::Nested { commits: false },
    Step::SearchPath,
    Step::Control("BEGIN"),
    Step::Control("COMMIT"),
    Step::Control("ROLLBACK"),
    Step::Control("COMMIT; BEGIN"),
    Step::Control("ROLLBACK; BEGIN"),
    Step::Control("COMMIT AND CHAIN"),
    Step::Broken("SELECT nonsense"),
    // SQLite rolls back at this conflict, and to Postgres it is a syntax error.
    Step::Broken("INSERT OR ROLLBACK INTO indoubt_schema VALUES (1)"),
    Step::GiveUp,
];

impl Step {
    /// Gives how many rows it was told that it wrote.
    async fn run<DB: Db>(self, on: &mut DB::Connection) -> sqlx::Result<i64> {
        let is_sqlite = DB::NAME == "SQLite";
        let insert = match is_sqlite {
            true => "INSERT INTO effects VALUES (1)",
            false => "INSERT INTO public.effects VALUES (1)",
        };
        match self {
            Self::Insert => DB::execute(on, insert).await.map(|()| 1),
            Self::Nested { commits } => {
                let mut nested = on.begin().await?;
                DB::execute(&mut nested, insert).await?;
                if commits { nested.commit().await } else { nested.rollback().await }?;
                Ok(commits.into())
            }
            Self::SearchPath if is_sqlite => Ok(0),
            Self::SearchPath => {
                DB::execute(on, "SET LOCAL search_path = nowhere").await.map(|()| 0)
            }
            Self::Control(sql) | Self::Broken(sql) => DB::execute(on, sql).await.map(|()| 0),
            Self::GiveUp => Err(sqlx::Error::RowNotFound),
        }
    }
}

/// Each step comes with whether its error is swallowed.
#[derive(Clone, Debug)]
struct Program {
    steps: Vec<(Step, bool)>,
    /// How many rows its last run was told that it wrote.
    written: Arc<AtomicI64>,
}

impl Program {
    fn all() -> Vec<Self> {
        let mut state: u64 = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
        let mut below = |limit: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 33) as usize % limit
        };
        let program = |_| {
            let steps = (0..=below(6)).map(|_| (STEPS[below(STEPS.len())], below(4) > 0)).collect();
            Self { steps, written: Arc::default() }
        };
        (0..PROGRAMS).map(program).collect()
    }

    async fn run<DB: Db>(&self, on: &mut DB::Connection) -> sqlx::Result<()> {
        self.written.store(0, SeqCst);
        for &(step, swallows) in &self.steps {
            let written =
                step.run::<DB>(on).await.or_else(|error| swallows.then_some(0).ok_or(error));
            self.written.fetch_add(written?, SeqCst);
        }
        Ok(())
    }

    fn has(&self, is_it: fn(Step) -> bool) -> bool {
        self.steps.iter().any(|&(step, _)| is_it(step))
    }

    fn may_fail(&self) -> bool {
        self.has(|step| matches!(step, Step::Control(_) | Step::Broken(_) | Step::GiveUp))
    }

    async fn judge<DB: Db>(&self, ledger: &Ledger<DB>, succeeded: bool) {
        let expected = if succeeded { self.written.load(SeqCst) } else { 0 };
        assert_eq!(effects(ledger).await, expected, "{self:?}");
        assert!(succeeded || self.may_fail(), "{self:?}");
        // This also shows that the pool's connections can still write.
        run(ledger, "DELETE FROM effects").await;
    }
}

async fn a_handlers_rows_commit_with_its_record_or_not_at_all<DB: Db>(store: Store<DB>) {
    let ledger = store.open(Settings::new().wait(crate::ms(30_000))).await;
    for (key, program) in Program::all().iter().enumerate() {
        if key % 2 == 0 {
            // The program then gets this transaction's connection, before the pool has it back.
            let before = ledger.begin(&id(&format!("before {key}")), tea()).await;
            running(before).commit(b"").await.unwrap();
        }
        let mut succeeded = false;
        for _ in 0..2 {
            let admitted = ledger.begin(&id(&key.to_string()), tea()).await.unwrap();
            succeeded |= match admitted {
                Admitted::Replay(_) => true,
                Admitted::Run(mut transaction) => {
                    program.run::<DB>(&mut transaction).await.is_ok()
                        && transaction.commit(b"").await.is_ok()
                }
            };
        }
        program.judge(&ledger, succeeded).await;
    }
}

async fn a_hooks_rows_commit_once_or_not_at_all<DB: Db>(store: Store<DB>) {
    let ledger = store.open(Settings::new().wait(crate::ms(30_000))).await;
    let programs = Program::all();
    let shared = programs.clone();
    let hook = move |settled: Settled<usize, ()>, mut transaction: HookTransaction<DB>| {
        let program = shared[settled.payload].clone();
        async move { Ok(program.run::<DB>(&mut transaction).await?) }
    };
    let mut limits = Limits::default();
    limits.hook_tries = 1;
    let note = ledger.define("note", Client::new(Policy::default()).unwrap());
    let note = note.run(async |_: usize, _| Ok::<_, Signal>(())).limits(limits).on_settled(hook);
    let note = note.await.unwrap();
    for (number, program) in programs.iter().enumerate() {
        let key = number.to_string();
        let _ = note.call(&key, &number).await.unwrap();
        let stage = note.outcome(&key).await.unwrap().report().stage;
        assert_ne!(stage, Stage::Pending, "{program:?}");
        program.judge(&ledger, stage == Stage::Ended).await;
    }
}

#[tokio::test]
async fn the_transaction_helpers_verdict_agrees_with_the_rows() {
    let store = Store::<Postgres>::new();
    let ledger = store.open(Settings::new()).await;
    let client = crate::calls::client("deadline = '60s'");
    let mut seen = HashSet::new();
    for program in Program::all() {
        let work = async |on: &mut sqlx::PgConnection| program.run::<Postgres>(on).await;
        let verdict = policy_tokio::sqlx::transaction(&client, ledger.pool(), work).await.verdict();
        seen.insert(verdict.name());
        if verdict == Verdict::Indeterminate {
            // sqlx itself rolls everything back if a nested `begin` fails.
            let may_end = |step| matches!(step, Step::Control(_) | Step::Nested { .. });
            assert!(program.has(may_end) && program.may_fail(), "{program:?}");
            run(&ledger, "DELETE FROM effects").await;
        } else {
            program.judge(&ledger, verdict == Verdict::Succeeded).await;
        }
    }
    assert_eq!(seen.len(), 3);
}
