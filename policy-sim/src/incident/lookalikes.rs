//! What Indoubt's own tools print that is about a call, and yet holds no trace.

const SHOW: &str = "give what `indoubt operations show KEY --json` prints to the playground";

/// Text that marks each kind, what it is, and what to give instead. The first to match decides.
const LOOKALIKES: [(&[&str], &str, &str); 8] = [
    (
        &["How the call ended", "\"diverges_at_step\""],
        "this is what `indoubt explain` printed",
        "give the trace that it read",
    ),
    (&["Did the write happen?"], "this is an operation's story, as text or cut short", SHOW),
    (
        &["The whole ledger has", "OPERATION  ", "\"oldest_in_review_ms\""],
        "this is a list of operations",
        SHOW,
    ),
    (&["entries: ["], "this trace was printed for debugging", "log it as JSON"),
    (
        &["\"rules_version", "\"permitted_by", "\"assumed_destination"],
        "this trace is cut short or damaged",
        "give all of it, or raise your log's limit on the length of a line",
    ),
    (
        &["wire_key", "\"operation_id\"", "operation_id: "],
        "this is a stored operation's outcome or status",
        SHOW,
    ),
    (
        &["retry_advice: ", "\"retry_advice", "IndeterminateError"],
        "this is an outcome without its trace",
        "log `JSON.stringify(outcome)`, or in Rust the outcome's trace as JSON",
    ),
    (
        &["first_sent_at_ms"],
        "this is a resume token, which does not say what happened",
        "give the trace of the outcome that it came from",
    ),
];

/// For text that has no trace in it. `None` if it is nothing that Indoubt prints about a call.
pub fn what_to_give_instead(text: &str) -> Option<String> {
    let found = LOOKALIKES.iter().find(|(marks, ..)| marks.iter().any(|mark| text.contains(mark)));
    found.map(|(_, what, remedy)| format!("{what}; {remedy}"))
}
