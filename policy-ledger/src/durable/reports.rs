//! What a destination says by itself: finding the calls that a report names, and keeping one that
//! names none yet.

use policy_core::Time;
use policy_core::serving::durable::{
    Command, MAX_UNMATCHED_REPORTS, Machine, Reference, ReportedAs, Subject, keep_unmatched,
};
use serde::Serialize;

use super::driver::Driver;
use super::rows::id_in;
use super::{DEFAULT_TENANT, Standing};
use crate::id::check_name;
use crate::store::{self, On, Value, present};
use crate::{Backend, BoxFuture, Error, Ledger, OperationId};

/// How a report names its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum By<'a> {
    /// The key that you made the call under.
    Key(&'a str),
    /// The idempotency key that the destination was sent.
    WireKey(&'a str),
    /// The destination's own ID, from its reply.
    Reference(&'a str),
}

/// A report that is about to be made. Awaiting it gives the call's standing, or `None` if it names
/// no call. It fails only if a name is unusable, or the database fails.
#[must_use = "it is not recorded until it is awaited"]
pub struct Reporting<'a, DB: Backend> {
    ledger: &'a Ledger<DB>,
    operation: &'a str,
    by: By<'a>,
    tenant: Option<&'a str>,
    finding: ReportedAs,
    result: Option<String>,
    on: On<'a, DB>,
}

impl<DB: Backend> Ledger<DB> {
    /// Records what the destination said about a call of `operation`, as in a webhook. It counts
    /// whenever it comes, however often, and whoever holds the call. A worker then runs the hook.
    pub fn report<'a>(
        &'a self,
        operation: &'a str,
        by: By<'a>,
        finding: ReportedAs,
    ) -> Reporting<'a, DB> {
        Reporting { ledger: self, operation, by, tenant: None, finding, result: None, on: On::Pool }
    }

    /// Stores that `reference` names this call, and passes on the reports that came before that.
    pub(super) async fn index(&self, id: &OperationId, reference: &Reference) -> Result<(), Error> {
        let [text, operation, tenant, key] =
            [&reference.text, &id.operation, &id.tenant, &id.key].map(|it| Value::text(it));
        let values = [text, operation, tenant, key, Value::number(reference.generation)];
        self.write_alone(DB::SQL.reports.index, &values).await?;
        self.deliver(DB::SQL.reports.matched_under, &[text, operation]).await.map(drop)
    }

    /// Passes on up to `batch` reports that lost a race with their reference, and gives how many.
    /// Once none is left, it deletes those that are too old or too many.
    pub(super) async fn sweep_reports(&self, now: Time, batch: u32) -> Result<usize, Error> {
        let delivered = self.deliver(DB::SQL.reports.matched, &[Value::number(batch)]).await?;
        let bounds = [Value::time(now), Value::number(MAX_UNMATCHED_REPORTS)];
        if delivered < batch as usize
            && !self.fetch(DB::SQL.reports.any_to_drop, &bounds).await?.is_empty()
        {
            self.write_alone(DB::SQL.reports.drop, &bounds).await?;
        }
        Ok(delivered)
    }

    async fn deliver(&self, matched: &'static str, values: &[Value<'_>]) -> Result<usize, Error> {
        let rows = self.fetch(matched, values).await?;
        let count = rows.len();
        for row in rows {
            let text = |column: usize| present(DB::text(&row, column)?);
            let kept = [text(0)?, text(1)?, text(2)?, text(3)?];
            let [reference, operation, tenant, finding] = &kept;
            let finding = present(ReportedAs::from_name(finding))?;
            let mut report = self.report(operation, By::Reference(reference), finding);
            report.tenant = Some(tenant.as_str());
            report.result = DB::text(&row, 4)?;
            match report.tell_calls().await {
                // A record that cannot be read is a person's to mend, and must not stop the others.
                Ok(_) | Err(Error::Damaged(_)) => {}
                Err(error) => return Err(error),
            }
            let values = kept.each_ref().map(|it| Value::text(it));
            self.write_alone(DB::SQL.reports.delete, &values).await?;
        }
        Ok(count)
    }
}

impl<'a, DB: Backend> Reporting<'a, DB> {
    /// What the hook and later callers are given, if the report ends the call. It should have the
    /// type of the operation's other results. One that is too large, or is not JSON, is left out.
    pub fn result(self, result: &impl Serialize) -> Self {
        let fits = |json: &String| self.ledger.check_size(json.as_bytes()).is_ok();
        Self { result: serde_json::to_string(result).ok().filter(fits), ..self }
    }

    /// Only this tenant's call. Otherwise a key is the default tenant's, and a wire key or a
    /// reference is any tenant's.
    pub fn tenant(self, tenant: &'a str) -> Self {
        Self { tenant: Some(tenant), ..self }
    }

    /// Records it in your own transaction, so that it commits with your rows.
    pub fn transaction(self, transaction: &'a mut DB::Connection) -> Self {
        Self { on: On::Transaction(transaction), ..self }
    }

    async fn record(mut self) -> Result<Option<Standing>, Error> {
        let (By::Key(name) | By::WireKey(name) | By::Reference(name)) = self.by;
        check_name("a report's key or reference", name)?;
        check_name("the operation", self.operation)?;
        self.tenant.map_or(Ok(()), |tenant| check_name("the tenant", tenant))?;
        match &mut self.on {
            // A migration could wait for that very transaction, so `define` or `webhook` has made it.
            On::Transaction(transaction) => store::require_transaction::<DB>(transaction).await?,
            On::Pool => self.ledger.migrate_calls().await.map(drop)?,
        }
        let standing = self.tell_calls().await?;
        if standing.is_none() && matches!(self.by, By::Reference(_)) {
            self.keep(name).await?;
        }
        Ok(standing)
    }

    /// It is boxed because a driver can come back here, to pass on early reports.
    fn tell_calls(&mut self) -> BoxFuture<'_, Result<Option<Standing>, Error>> {
        Box::pin(async move {
            let (calls, mut standing) = (self.calls().await?, None);
            for (id, generation) in &calls {
                let subject = Subject::of(*generation, calls.len());
                let command =
                    Command::Report { finding: self.finding, subject, result: self.result.clone() };
                let mut driver = Driver::new(self.ledger, id);
                driver.on = self.on.again();
                match driver.run(Machine::command(command)).await {
                    Err(Error::NotFound) => {}
                    finished => standing = Some(finished?.call.standing()),
                }
            }
            Ok(standing)
        })
    }

    async fn calls(&mut self) -> Result<Vec<(OperationId, u32)>, Error> {
        let (sql, name) = match self.by {
            By::Key(key) => {
                let tenant = self.tenant.unwrap_or(DEFAULT_TENANT);
                // A key that no call could have is another system's.
                let id = OperationId::new(tenant, self.operation, key);
                return Ok(id.into_iter().map(|id| (id, 0)).collect());
            }
            By::WireKey(key) => (DB::SQL.reports.calls_by_wire_key, key),
            By::Reference(reference) => (DB::SQL.reports.calls_by_reference, reference),
        };
        let values = [name, self.operation, self.tenant.unwrap_or_default()].map(Value::text);
        let rows = self.ledger.0.database.fetch(self.on.again(), sql, &values).await?;
        let call = |row: &DB::Row| Ok((id_in::<DB>(row)?, present(DB::number(row, 3)?)? as u32));
        rows.iter().map(call).collect()
    }

    async fn keep(self, reference: &str) -> Result<(), Error> {
        let Self { ledger, operation, tenant, finding, result, mut on, .. } = self;
        let now = ledger.0.settings.time(ledger.read_clock(on.again()).await?.latest());
        let (result, expires_at) = keep_unmatched(result, &ledger.0.upkeep.retention, now);
        let names = [reference, operation, tenant.unwrap_or_default(), finding.name()];
        let rest = [Value::Text(result.as_deref()), Value::time(expires_at)];
        let values = [&names.map(Value::text)[..], &rest].concat();
        let _turn = ledger.turn_to_write_on(on.again()).await?;
        Ok(ledger.0.database.fetch(on, DB::SQL.reports.keep, &values).await.map(drop)?)
    }
}

impl<'a, DB: Backend> IntoFuture for Reporting<'a, DB> {
    type Output = Result<Option<Standing>, Error>;
    type IntoFuture = BoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(self.record())
    }
}
