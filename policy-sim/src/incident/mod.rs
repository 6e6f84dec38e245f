//! A real call's trace, for the person on call: found in a log, and summed up.

mod instruction;
mod lookalikes;
mod search;
mod summary;

pub use instruction::Instruction;
pub use lookalikes::what_to_give_instead;
pub use search::{find_incident, is_stored_operation, read_trace};
pub use summary::{Summary, is_echo_of_giving_up, meaning};
