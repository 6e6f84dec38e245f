use policy_ledger::*;

use crate::prelude::*;

mod other_paths {
    use policy_ledger::Backend as _;
    use policy_ledger::Contract as _;
    use policy_ledger::Destination as _;
    use policy_ledger::Finding as _;
    use policy_ledger::Horizons as _;
    use policy_ledger::Intent as _;
    use policy_ledger::Refusal as _;
    use policy_ledger::Resolution as _;
    use policy_ledger::Rules as _;
    use policy_ledger::Signal as _;
    use policy_ledger::Span as _;
    use policy_ledger::Status as _;
    use policy_ledger::Verdict as _;
    use policy_ledger::policy_core as _;
    use policy_ledger::sqlx as _;
}

mod in_fingerprint {
    use super::*;
    fn json(a: &[u8]) -> Result<policy_core::serving::Intent, Error> { fingerprint::json(a) }
    fn multipart(a: &[u8], b: &str) -> policy_core::serving::Intent { fingerprint::multipart(a, b) }
    fn of_parts(a: &[&[u8]]) -> policy_core::serving::Intent { fingerprint::of_parts(a) }
    fn raw(a: &[u8]) -> policy_core::serving::Intent { fingerprint::raw(a) }
}

mod in_http {
    use super::*;
    fn result_of(a: axum::response::Response<bytes::Bytes>) -> Vec<u8> { http::result_of(a) }
    fn status_routes<DB: Backend, S>(a: Ledger<DB>) -> axum::Router<S> { http::status_routes(a) }
}

mod in_root {
    use super::*;
    fn status(a: Status) -> policy_core::evidence::Status<String> { a }
}

mod of_admitted {
    use super::*;
    type It<T> = Admitted<T>;
    fn its_variants<T>(a: &It<T>) { match a { It::Run { 0: b } => { let _: &T = b; } It::Replay { 0: b } => { let _: &Ended = b; } } }
    fn is_send_1<T>(a: It<T>) -> impl Send where T: Send { a }
    fn is_sync_2<T>(a: It<T>) -> impl Sync where T: Sync { a }
    fn is_debug_3<T: Debug>(a: It<T>) -> impl Debug { a }
}

mod of_answer {
    use super::*;
    type It = Answer;
    fn committed(a: Vec<u8>) -> It { It::committed(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq + From<policy_core::evidence::Finding> { a }
}

mod of_effect {
    use super::*;
    type It = Effect;
    fn new(a: impl Into<policy_core::Contract>, b: impl Into<String>) -> It { It::new(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq { a }
}

mod of_ended {
    use super::*;
    type It = Ended;
    fn its_fields(It { verdict, status, result, is_replay, .. }: &It) { let _: &(&policy_core::evidence::Verdict, &Status, &Option<Vec<u8>>, &bool) = &(verdict, status, result, is_replay); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq { a }
}

mod of_error {
    use super::*;
    type It = Error;
    fn its_variants(a: &It) { match a { It::Unfinished { 0: b } => { let _: &Box<Status> = b; } It::Refused { 0: b } => { let _: &policy_core::serving::Refusal = b; } It::CannotCompensate { 0: b } => { let _: &policy_core::serving::CompensationRefusal = b; } It::Invalid { 0: b } => { let _: &String = b; } It::ResultTooLarge { 0: b } => { let _: &usize = b; } It::Database { 0: b } => { let _: &sqlx::Error = b; } It::CommitUnknown { 0: b } => { let _: &sqlx::Error = b; } It::NewerSchema { found, known, .. } => { let _: &(&i64, &i64) = &(found, known); } It::Damaged { 0: b } => { let _: &String = b; } It::Conflict | It::Busy | It::Expired | It::NotFound | _ => {} } }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + Debug + std::error::Error + Display + From<policy_core::serving::Refusal> + From<policy_core::serving::CompensationRefusal> + From<sqlx::Error> + axum::response::IntoResponse { a }
}

mod of_http_in_transaction {
    use super::*;
    type It<DB> = http::InTransaction<DB>;
    fn is_send_1<DB: Backend>(a: It<DB>) -> impl Send { a }
    fn is_sync_2<DB: Backend>(a: It<DB>) -> impl Sync where DB::Connection: Sync { a }
    fn is_from_request_parts_3<DB: Backend, S: Sync>(a: It<DB>) -> impl axum::extract::FromRequestParts<S, Rejection = ::http::Response<axum::body::Body>> { a }
    fn is_deref_4<DB: Backend>(a: It<DB>) -> impl std::ops::Deref<Target = DB::Connection> { a }
    fn is_deref_mut_5<DB: Backend>(a: It<DB>) -> impl std::ops::DerefMut { a }
}

mod of_http_ledger_layer {
    use super::*;
    type It<DB> = http::LedgerLayer<DB>;
    fn in_transaction<DB: Backend>(a: Ledger<DB>) -> It<DB> { It::<DB>::in_transaction(a) }
    fn with_effects<DB: Backend>(a: Ledger<DB>, b: impl Fn(&OperationId, &policy_core::serving::Intent) -> Vec<Effect> + Send + Sync + 'static) -> It<DB> { It::<DB>::with_effects(a, b) }
    fn key_header<DB: Backend>(a: It<DB>, b: ::http::HeaderName) -> It<DB> { It::<DB>::key_header(a, b) }
    fn max_request_bytes<DB: Backend>(a: It<DB>, b: usize) -> It<DB> { It::<DB>::max_request_bytes(a, b) }
    fn is_send_1<DB: Backend>(a: It<DB>) -> impl Send { a }
    fn is_sync_2<DB: Backend>(a: It<DB>) -> impl Sync { a }
    fn is_clone_3<DB: Backend>(a: It<DB>) -> impl Clone { a }
    fn is_layer_4<DB: Backend, S>(a: It<DB>) -> impl tower::Layer<S, Service = http::LedgerService<DB, S>> { a }
}

mod of_http_ledger_service {
    use super::*;
    type It<DB, S> = http::LedgerService<DB, S>;
    fn is_send_1<DB: Backend, S>(a: It<DB, S>) -> impl Send where S: Send { a }
    fn is_sync_2<DB: Backend, S>(a: It<DB, S>) -> impl Sync where S: Sync { a }
    fn is_clone_3<DB: Backend, S: Clone>(a: It<DB, S>) -> impl Clone { a }
    fn is_service_4<DB: Backend, S>(a: It<DB, S>) -> impl tower::Service<::http::Request<axum::body::Body>, Response = ::http::Response<axum::body::Body>, Error = std::convert::Infallible> where S: tower::Service<axum::extract::Request, Response = axum::response::Response, Error = std::convert::Infallible, Future: Send> + Clone + Send + 'static { a }
}

mod of_http_tenant {
    use super::*;
    type It = http::Tenant;
    fn new(a: impl Into<String>) -> It { It::new(a) }
    fn name(a: &It) -> &str { It::name(a) }
    fn is_from_request_parts_1<S: Sync>(a: It) -> impl axum::extract::FromRequestParts<S, Rejection = ::http::Response<axum::body::Body>> { a }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq { a }
}

mod of_ledger {
    use super::*;
    type It<DB> = Ledger<DB>;
    fn pool<DB: Backend>(a: &It<DB>) -> &sqlx::Pool<DB> { It::<DB>::pool(a) }
    fn metrics<DB: Backend>(a: &It<DB>) -> Metrics { It::<DB>::metrics(a) }
    async fn record<DB: Backend>(a: &It<DB>, b: &OperationId) -> Result<Record, Error> { It::<DB>::record(a, b).await }
    async fn request_cancel<DB: Backend>(a: &It<DB>, b: &OperationId) -> Result<Record, Error> { It::<DB>::request_cancel(a, b).await }
    async fn stop_waiting<DB: Backend>(a: &It<DB>, b: &OperationId) -> Result<Record, Error> { It::<DB>::stop_waiting(a, b).await }
    async fn in_review<DB: Backend>(a: &It<DB>, b: u32) -> Result<Vec<Record>, Error> { It::<DB>::in_review(a, b).await }
    async fn resolve<DB: Backend>(a: &It<DB>, b: &OperationId, c: usize, d: policy_core::serving::Resolution, e: &str) -> Result<Record, Error> { It::<DB>::resolve(a, b, c, d, e).await }
    async fn compensate<DB: Backend>(a: &It<DB>, b: &OperationId, c: &OperationId, d: Option<&str>) -> Result<Vec<usize>, Error> { It::<DB>::compensate(a, b, c, d).await }
    async fn maintain<DB: Backend>(a: &It<DB>, b: u32) -> Result<Maintained, Error> { It::<DB>::maintain(a, b).await }
    async fn keep_maintained<DB: Backend>(a: It<DB>, b: Duration) -> std::convert::Infallible { It::<DB>::keep_maintained(a, b).await }
    async fn reconcile<DB: Backend>(a: &It<DB>, b: &OperationId) -> Result<Record, Error> { It::<DB>::reconcile(a, b).await }
    async fn begin<DB: Backend>(a: &It<DB>, b: &OperationId, c: policy_core::serving::Intent) -> Result<Admitted<Transaction<DB>>, Error> { It::<DB>::begin(a, b, c).await }
    async fn claim<DB: Backend>(a: &It<DB>, b: &OperationId, c: policy_core::serving::Intent, d: &[Effect], e: Option<Duration>) -> Result<Admitted<Worker<DB>>, Error> { It::<DB>::claim(a, b, c, d, e).await }
    fn is_send_1<DB: Backend>(a: It<DB>) -> impl Send { a }
    fn is_sync_2<DB: Backend>(a: It<DB>) -> impl Sync { a }
    fn is_clone_3<DB: Backend>(a: It<DB>) -> impl Clone { a }
    fn is_debug_4<DB: Backend>(a: It<DB>) -> impl Debug { a }
}

mod of_lookup {
    use super::*;
    type It = Lookup;
    fn its_fields(It { id, effect, identity, generation, .. }: &It) { let _: &(&OperationId, &usize, &String, &u32) = &(id, effect, identity, generation); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug { a }
}

mod of_maintained {
    use super::*;
    type It = Maintained;
    fn its_fields(It { advanced, results_expired, identities_expired, .. }: &It) { let _: &(&usize, &usize, &usize) = &(advanced, results_expired, identities_expired); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + Default + PartialEq + Eq { a }
}

mod of_metrics {
    use super::*;
    type It = Metrics;
    fn its_fields(It { runs, replays, conflicts, in_progress, results_expired, identities_expired, lookups, reconcile_time, .. }: &It) { let _: &(&u64, &u64, &u64, &u64, &u64, &u64, &u64, &Duration) = &(runs, replays, conflicts, in_progress, results_expired, identities_expired, lookups, reconcile_time); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug + Default + PartialEq + Eq { a }
}

mod of_operation_id {
    use super::*;
    type It = OperationId;
    fn new(a: &str, b: &str, c: &str) -> Result<It, Error> { It::new(a, b, c) }
    fn tenant(a: &It) -> &str { It::tenant(a) }
    fn operation(a: &It) -> &str { It::operation(a) }
    fn key(a: &It) -> &str { It::key(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq + Hash { a }
}

mod of_record {
    use super::*;
    type It = Record;
    fn id(a: &It) -> &OperationId { It::id(a) }
    fn status(a: &It) -> Status { It::status(a) }
    fn effects(a: &It) -> &[String] { It::effects(a) }
    fn steps(a: &It) -> &[Step] { It::steps(a) }
    fn result(a: &It) -> Option<&[u8]> { It::result(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug { a }
}

mod of_settings {
    use super::*;
    type It = Settings;
    fn new() -> It { It::new() }
    fn rules(a: It, b: policy_core::serving::Rules) -> It { It::rules(a, b) }
    fn horizons(a: It, b: policy_core::serving::Horizons) -> It { It::horizons(a, b) }
    fn wait(a: It, b: Duration) -> It { It::wait(a, b) }
    fn max_result_bytes(a: It, b: usize) -> It { It::max_result_bytes(a, b) }
    fn reconciler<Fut>(a: It, b: impl Fn(Lookup) -> Fut + Send + Sync + 'static) -> It where Fut: Future<Output = Answer> + Send + 'static { It::reconciler(a, b) }
    async fn open<DB: Backend>(a: It, b: sqlx::Pool<DB>) -> Result<Ledger<DB>, Error> { It::open(a, b).await }
    async fn sqlite(a: It, b: impl AsRef<std::path::Path>) -> Result<Ledger<sqlx::Sqlite>, Error> { It::sqlite(a, b).await }
    async fn postgres(a: It, b: &str) -> Result<Ledger<sqlx::Postgres>, Error> { It::postgres(a, b).await }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + Clone + Default { a }
}

mod of_step {
    use super::*;
    type It = Step;
    fn its_fields(It { at_ms, step, reason, by, .. }: &It) { let _: &(&u64, &String, &String, &Option<String>) = &(at_ms, step, reason, by); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + PartialEq + Eq + Serialize + for<'de> Deserialize<'de> { a }
}

mod of_transaction {
    use super::*;
    type It<DB> = Transaction<DB>;
    async fn commit<DB: Backend>(a: It<DB>, b: &[u8]) -> Result<Ended, Error> { It::<DB>::commit(a, b).await }
    async fn reject<DB: Backend>(a: It<DB>, b: &[u8]) -> Result<Ended, Error> { It::<DB>::reject(a, b).await }
    fn is_send_1<DB: Backend>(a: It<DB>) -> impl Send { a }
    fn is_sync_2<DB: Backend>(a: It<DB>) -> impl Sync where DB::Connection: Sync { a }
    fn is_deref_3<DB: Backend>(a: It<DB>) -> impl std::ops::Deref<Target = DB::Connection> { a }
    fn is_deref_mut_4<DB: Backend>(a: It<DB>) -> impl std::ops::DerefMut { a }
    fn is_debug_5<DB: Backend>(a: It<DB>) -> impl Debug { a }
}

mod of_worker {
    use super::*;
    type It<DB> = Worker<DB>;
    fn id<DB: Backend>(a: &It<DB>) -> &OperationId { It::<DB>::id(a) }
    fn effects<DB: Backend>(a: &It<DB>) -> &[String] { It::<DB>::effects(a) }
    fn generation<DB: Backend>(a: &It<DB>) -> u32 { It::<DB>::generation(a) }
    async fn checkpoint<DB: Backend>(a: &It<DB>) -> Result<(), Error> { It::<DB>::checkpoint(a).await }
    async fn renew<DB: Backend>(a: &It<DB>) -> Result<(), Error> { It::<DB>::renew(a).await }
    async fn enter_region<DB: Backend>(a: &It<DB>, b: Duration) -> Result<(), Error> { It::<DB>::enter_region(a, b).await }
    async fn leave_region<DB: Backend>(a: &It<DB>) -> Result<(), Error> { It::<DB>::leave_region(a).await }
    async fn dispatch<DB: Backend>(a: &It<DB>, b: usize) -> Result<bool, Error> { It::<DB>::dispatch(a, b).await }
    async fn report<DB: Backend>(a: &It<DB>, b: usize, c: policy_core::Signal) -> Result<(), Error> { It::<DB>::report(a, b, c).await }
    async fn finish<DB: Backend>(a: &It<DB>, b: &[u8]) -> Result<Ended, Error> { It::<DB>::finish(a, b).await }
    async fn reject<DB: Backend>(a: &It<DB>, b: &[u8]) -> Result<Ended, Error> { It::<DB>::reject(a, b).await }
    async fn release<DB: Backend>(a: &It<DB>) -> Result<Ended, Error> { It::<DB>::release(a).await }
    fn is_send_1<DB: Backend>(a: It<DB>) -> impl Send { a }
    fn is_sync_2<DB: Backend>(a: It<DB>) -> impl Sync { a }
    fn is_from_request_parts_3<DB: Backend, S: Sync>(a: It<DB>) -> impl axum::extract::FromRequestParts<S, Rejection = ::http::Response<axum::body::Body>> { a }
    fn is_debug_4<DB: Debug + Backend>(a: It<DB>) -> impl Debug { a }
    fn is_clone_5<DB: Backend>(a: It<DB>) -> impl Clone { a }
}
