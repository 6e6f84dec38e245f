//! One operation of either kind, as a person needs to see it.

use policy_core::Time;
use policy_core::evidence::Verdict;
use policy_core::serving::Duty;

use super::{Kind, Listed};
use crate::durable::{LastReply, ReviewCause, Stage};
use crate::store::{On, Read};
use crate::{Backend, Error, Ledger, Milestone, OperationId, Status};

/// All that is on record about one operation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Overview {
    /// Its kind, identity and age.
    pub listed: Listed,
    /// When this was read, on the database's clock.
    pub read_at: Time,
    /// Who it is waiting for.
    pub stage: Stage,
    /// What the record proves.
    pub verdict: Verdict,
    /// The status document.
    pub status: Status,
    /// Why a durable call is in review.
    pub review_cause: Option<ReviewCause>,
    /// When a worker next takes up a durable call that is pending.
    pub due_at: Option<Time>,
    /// Whether that worker will send it.
    pub would_be_sent: bool,
    /// While a durable call is waiting for its destination's answer, when it will go to review.
    pub waits_until: Option<Time>,
    /// The destination's own ID for a durable call.
    pub reference: Option<String>,
    /// How a durable call's latest send ended.
    pub last_reply: Option<LastReply>,
    /// What to look for at each destination: a durable call's key on the wire, or each effect's identity.
    pub identities: Vec<String>,
    /// What has happened, in order.
    pub steps: Vec<Milestone>,
    /// A durable call's payload, as JSON, until it is deleted.
    pub payload: Option<String>,
    /// The stored result. A durable call's is JSON.
    pub result: Option<Vec<u8>>,
}

impl<DB: Backend> Ledger<DB> {
    /// Reads an operation's current state, and stores nothing.
    ///
    /// # Errors
    /// [`Error::NotFound`]; the record is damaged; or the database failed.
    pub async fn overview(&self, kind: Kind, id: &OperationId) -> Result<Overview, Error> {
        match kind {
            Kind::Call => self.overview_of_call(id).await,
            Kind::Served => self.overview_of_served(id).await,
        }
    }

    async fn overview_of_call(&self, id: &OperationId) -> Result<Overview, Error> {
        let (mut row, reading) = self.read_call(On::Pool, id).await?.ok_or(Error::NotFound)?;
        row.call.advance(reading.time);
        let (standing, call) = (row.call.standing(), row.call);
        let mut status = call.operation().status(id.key.clone());
        status.retry_advice = standing.retry_advice;
        status.poll_after_ms = standing.retry_after.map(|wait| wait.as_millis());
        Ok(Overview {
            listed: Listed { created_at: row.created_at, kind: Kind::Call, id: id.clone() },
            read_at: reading.time,
            stage: standing.stage,
            verdict: standing.verdict,
            status,
            review_cause: standing.review_cause,
            would_be_sent: call.would_be_sent(),
            due_at: call.schedule().due_at.filter(|_| standing.stage.is_for_workers()),
            waits_until: standing.waits_until,
            reference: call.reference().map(Into::into),
            identities: vec![call.wire_key().into()],
            last_reply: call.last_reply,
            steps: call.steps,
            payload: call.payload,
            result: call.result.map(Into::into),
        })
    }

    async fn overview_of_served(&self, id: &OperationId) -> Result<Overview, Error> {
        let Read { record, now, .. } = self.read(id).await?;
        let mut record = record.ok_or(Error::NotFound)?;
        record.kept.change(&self.0.upkeep, now, |_| ());
        let (status, kept) = (record.status(), record.kept);
        Ok(Overview {
            listed: Listed { created_at: kept.created_at, kind: Kind::Served, id: record.id },
            read_at: now,
            stage: match kept.operation.duty() {
                Duty::Review => Stage::Review,
                Duty::Done => Stage::Ended,
                _ => Stage::Pending,
            },
            verdict: kept.operation.evidence().assess().verdict,
            status,
            review_cause: None,
            due_at: None,
            would_be_sent: false,
            waits_until: None,
            reference: None,
            last_reply: None,
            identities: kept.effects,
            steps: kept.steps,
            payload: None,
            result: kept.result,
        })
    }
}
