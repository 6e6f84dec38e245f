//! An input as what a ledger reads: a request, or a column that something has damaged.

use policy_core::serving::durable::{Definition, DurableCall, Limits, Machine, Moment, Row};
use policy_core::serving::store::{Columns, Message, json, parsed};
use policy_core::serving::{Horizons, Operation, Record, Rules, Upkeep, fingerprint};
use policy_core::{Policy, Time};

const LATER: Time = Time::from_millis(2_000_000_000_000);

pub fn read_as_message(bytes: &[u8]) {
    if let Some(message) = Message::from_result(bytes) {
        let stored = Message::from_result(&message.clone().into_result()).unwrap();
        assert_eq!((stored.status, stored.body), (message.status, message.body));
    }
    let first_line = std::str::from_utf8(bytes).ok().and_then(|text| text.lines().next());
    let _ = fingerprint::request("", first_line.unwrap_or_default(), bytes);
    if let Ok(intent) = fingerprint::json(bytes) {
        assert_eq!(
            fingerprint::json(&[b"[ ", bytes, b"\n]"].concat()).ok(),
            fingerprint::json(&[b"[", bytes, b"]"].concat()).ok()
        );
        assert_ne!(intent, fingerprint::raw(bytes));
    }
}

pub fn read_as_record(text: &str) {
    let retention = Horizons::default().retention();
    if let Ok(operation) = parsed::<Operation>(text) {
        assert_eq!(parsed(&json(&operation)).as_ref(), Ok(&operation));
        let (mut record, upkeep) =
            (Record::new(operation, Time::ZERO), Upkeep::new(retention, true));
        record.change(&upkeep, LATER, |_| ());
        let _ = Columns::of(&record, &upkeep);
    }
    if let Ok(call) = DurableCall::from_columns(text, None, None, None) {
        assert_eq!(parsed(&json(&call)).as_ref(), Ok(&call));
        let definition =
            Definition::new(&Policy::default(), Rules::default(), retention, Limits::default());
        let now = Moment { earliest: LATER, latest: LATER, patience: None };
        let row = Row { created_at: Time::ZERO, revision: 0, unfinished_turns: 0, call };
        let machine = Machine::work(&definition.unwrap(), row, now);
        let _ = machine.proposed().map(|row| (row.call.standing(), row.call.schedule()));
    }
}
