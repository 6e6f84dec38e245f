use policy_tokio::*;

use crate::prelude::*;

mod other_paths {
    use policy_tokio::Classify as _;
    use policy_tokio::Destination as _;
    use policy_tokio::Document as _;
    use policy_tokio::Key as _;
    use policy_tokio::Observation as _;
    use policy_tokio::Policy as _;
    use policy_tokio::ResumeToken as _;
    use policy_tokio::RetryAdvice as _;
    use policy_tokio::RunFuture as _;
    use policy_tokio::Signal as _;
    use policy_tokio::Suppression as _;
    use policy_tokio::http::BoxError as _;
    use policy_tokio::http::Error as _;
    use policy_tokio::http::Original as _;
    use policy_tokio::http::ResponseFuture as _;
    use policy_tokio::policy_core as _;
    use policy_tokio::reqwest::SendForOutcome as _;
}

mod in_deadline {
    use super::*;
    fn current() -> Option<tokio::time::Instant> { deadline::current() }
    fn scope<F: Future>(a: tokio::time::Instant, b: F) -> tokio::task::futures::TaskLocalFuture<tokio::time::Instant, F> { deadline::scope(a, b) }
}

mod in_http {
    use super::*;
    fn box_error(a: http::BoxError) -> Box<dyn std::error::Error + Send + Sync> { a }
    fn error(a: http::Error) -> Error<http::Cause> { a }
    fn original(a: http::Original) -> ::http::Request<Option<bytes::Bytes>> { a }
}

mod in_reqwest {
    use super::*;
    fn wrap(a: ::reqwest::ClientBuilder, b: http::PolicyLayer) -> ::reqwest::Result<reqwest_middleware::ClientBuilder> { reqwest::wrap(a, b) }
}

mod of_answer {
    use super::*;
    type It<T> = Answer<T>;
    fn its_variants<T>(a: &It<T>) { match a { It::Committed { 0: b } => { let _: &Option<T> = b; } It::Absent | It::AbsentBehindFence | It::InProgress | It::Conflict | It::Unknown | _ => {} } }
    fn map<T, U>(a: It<T>, b: impl FnOnce(T) -> U) -> It<U> { It::<T>::map(a, b) }
    fn is_send_1<T>(a: It<T>) -> impl Send where T: Send { a }
    fn is_sync_2<T>(a: It<T>) -> impl Sync where T: Sync { a }
    fn is_clone_3<T: Clone>(a: It<T>) -> impl Clone { a }
    fn is_debug_4<T: Debug>(a: It<T>) -> impl Debug { a }
    fn is_partial_eq_5<T: PartialEq>(a: It<T>) -> impl PartialEq { a }
    fn is_eq_6<T: Eq>(a: It<T>) -> impl Eq { a }
    fn is_from_7<T>(a: It<T>) -> impl From<policy_core::evidence::Finding> { a }
}

mod of_attempt {
    use super::*;
    type It = Attempt;
    fn number(a: &It) -> u32 { It::number(a) }
    fn kind(a: &It) -> policy_core::call::AttemptKind { It::kind(a) }
    fn key(a: &It) -> policy_core::protocol::Key { It::key(a) }
    fn timeout(a: &It) -> Duration { It::timeout(a) }
    fn budget(a: &It) -> Duration { It::budget(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug { a }
}

mod of_by_trait {
    use super::*;
    type It = ByTrait;
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug { a }
}

mod of_call_event {
    use super::*;
    type It<'a> = CallEvent<'a>;
    fn seen(a: &It<'_>) -> policy_core::call::Event { It::<'_>::seen(a) }
    fn actions<'s>(a: &'s It<'_>) -> impl Iterator<Item = &'s policy_core::call::Action> { It::<'_>::actions(a) }
    fn elapsed(a: &It<'_>) -> Duration { It::<'_>::elapsed(a) }
    fn key(a: &It<'_>) -> policy_core::protocol::Key { It::<'_>::key(a) }
    fn resume(a: &It<'_>) -> Option<policy_core::call::ResumeToken> { It::<'_>::resume(a) }
    fn is_send_1<'a>(a: It<'a>) -> impl Send { a }
    fn is_sync_2<'a>(a: It<'a>) -> impl Sync { a }
}

mod of_cancel_request {
    use super::*;
    type It = CancelRequest;
    fn its_fields(It { key, explicit, timeout, .. }: &It) { let _: &(&policy_core::protocol::Key, &bool, &Duration) = &(key, explicit, timeout); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug { a }
}

mod of_client {
    use super::*;
    type It = Client;
    fn new(a: policy_core::Policy) -> Result<It, policy_core::policy::Lint> { It::new(a) }
    fn builder(a: policy_core::Policy) -> ClientBuilder { It::builder(a) }
    fn run<F, Fut, T, E>(a: &It, b: F) -> Run<'_, F, T> where F: FnMut(Attempt) -> Fut, Fut: Future<Output = Result<T, E>> { It::run(a, b) }
    fn policy(a: &It) -> &policy_core::Policy { It::policy(a) }
    fn metrics(a: &It) -> ClientMetrics { It::metrics(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + Clone + Debug { a }
}

mod of_client_builder {
    use super::*;
    type It = ClientBuilder;
    fn name(a: It, b: &str) -> It { It::name(a, b) }
    fn on_event(a: It, b: impl Fn(&CallEvent<'_>) + Send + Sync + 'static) -> It { It::on_event(a, b) }
    fn build(a: It) -> Result<Client, policy_core::policy::Lint> { It::build(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin { a }
}

mod of_client_metrics {
    use super::*;
    type It = ClientMetrics;
    fn its_fields(It { totals, in_flight, queued, retries_in_hand, .. }: &It) { let _: &(&policy_core::shared::Metrics, &u32, &u32, &u64) = &(totals, in_flight, queued, retries_in_hand); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Copy + Debug { a }
}

mod of_error {
    use super::*;
    type It<E> = Error<E>;
    fn its_variants<E>(a: &It<E>) { match a { It::Failed { error, report, .. } => { let _: &(&Option<E>, &Box<Report>) = &(error, report); } It::Indeterminate { error, resume, report, .. } => { let _: &(&Option<E>, &policy_core::call::ResumeToken, &Box<Report>) = &(error, resume, report); } It::ResultLost { report, .. } => { let _: &Box<Report> = report; } } }
    fn report<E>(a: &It<E>) -> &Report { It::<E>::report(a) }
    fn into_outcome<E, T>(a: It<E>) -> Outcome<T, E> { It::<E>::into_outcome(a) }
    fn is_send_1<E>(a: It<E>) -> impl Send where E: Send { a }
    fn is_sync_2<E>(a: It<E>) -> impl Sync where E: Sync { a }
    fn is_debug_3<E: Debug>(a: It<E>) -> impl Debug { a }
    fn is_display_4<E>(a: It<E>) -> impl Display { a }
    fn is_error_5<E: std::error::Error + 'static>(a: It<E>) -> impl std::error::Error { a }
}

mod of_http_body {
    use super::*;
    type It<B> = http::Body<B>;
    fn as_bytes<B>(a: &It<B>) -> Option<&bytes::Bytes> { It::<B>::as_bytes(a) }
    fn is_send_1<B>(a: It<B>) -> impl Send where B: Send { a }
    fn is_sync_2<B>(a: It<B>) -> impl Sync where B: Sync { a }
    fn is_debug_3<B: Debug>(a: It<B>) -> impl Debug { a }
    fn is_from_4<B>(a: It<B>) -> impl From<bytes::Bytes> { a }
    fn is_body_5<B: http_body::Body + Unpin>(a: It<B>) -> impl http_body::Body<Data = bytes::Bytes, Error = B::Error> { a }
}

mod of_http_cause {
    use super::*;
    type It = http::Cause;
    fn its_variants(a: &It) { match a { It::Status { 0: b } => { let _: &Box<::http::Response<bytes::Bytes>> = b; } It::Transport { 0: b } => { let _: &http::BoxError = b; } It::BodyTooLarge { 0: b } => { let _: &usize = b; } _ => {} } }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + Debug + Display + std::error::Error { a }
}

mod of_http_deadline_future {
    use super::*;
    type It<F> = http::DeadlineFuture<F>;
    fn is_send_1<F>(a: It<F>) -> impl Send where F: Send { a }
    fn is_sync_2<F>(a: It<F>) -> impl Sync where F: Sync { a }
    fn is_future_3<F: Future<Output = Result<::http::Response<Out>, E>>, Out: Default, E>(a: It<F>) -> impl Future<Output = F::Output> { a }
}

mod of_http_deadline_layer {
    use super::*;
    type It = http::DeadlineLayer;
    fn new(a: policy_core::Policy) -> It { It::new(a) }
    fn is_layer_1<S>(a: It) -> impl tower::Layer<S, Service = http::DeadlineService<S>> { a }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug { a }
}

mod of_http_deadline_service {
    use super::*;
    type It<S> = http::DeadlineService<S>;
    fn is_send_1<S>(a: It<S>) -> impl Send where S: Send { a }
    fn is_sync_2<S>(a: It<S>) -> impl Sync where S: Sync { a }
    fn is_clone_3<S: Clone>(a: It<S>) -> impl Clone { a }
    fn is_debug_4<S: Debug>(a: It<S>) -> impl Debug { a }
    fn is_service_5<S, In, Out>(a: It<S>) -> impl tower::Service<::http::Request<In>, Response = ::http::Response<Out>, Error = S::Error> where S: tower::Service<::http::Request<In>, Response = ::http::Response<Out>>, Out: Default { a }
}

mod of_http_policy_layer {
    use super::*;
    type It = http::PolicyLayer;
    fn new(a: Client) -> It { It::new(a) }
    fn max_body_bytes(a: It, b: usize) -> It { It::max_body_bytes(a, b) }
    fn stream(a: It, b: bool) -> It { It::stream(a, b) }
    fn reconcile<Fut>(a: It, b: impl Fn(Lookup, &http::Original) -> Fut + Send + Sync + 'static) -> It where Fut: Future<Output = Answer<::http::Response<bytes::Bytes>>> + Send + 'static { It::reconcile(a, b) }
    fn cancel<Fut>(a: It, b: impl Fn(CancelRequest, &http::Original) -> Fut + Send + Sync + 'static) -> It where Fut: Future<Output = ()> + Send + 'static { It::cancel(a, b) }
    fn status_routes(a: It, b: ::reqwest::Client, c: &str) -> It { It::status_routes(a, b, c) }
    fn is_layer_1<S>(a: It) -> impl tower::Layer<S, Service = http::PolicyService<S>> { a }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + Clone { a }
}

mod of_http_policy_service {
    use super::*;
    type It<S> = http::PolicyService<S>;
    fn is_send_1<S>(a: It<S>) -> impl Send where S: Send { a }
    fn is_sync_2<S>(a: It<S>) -> impl Sync where S: Sync { a }
    fn is_clone_3<S: Clone>(a: It<S>) -> impl Clone { a }
    fn is_service_4<S, In, Out>(a: It<S>) -> impl tower::Service<::http::Request<In>, Response = ::http::Response<http::Body<Out>>, Error = Box<dyn std::error::Error + Send + Sync>> where S: tower::Service<::http::Request<http::Body<In>>, Response = ::http::Response<Out>, Error: Into<http::BoxError>> + Clone, In: http_body::Body<Error: Into<http::BoxError>> + Unpin, Out: http_body::Body<Error: Into<http::BoxError>> + Unpin + 'static { a }
}

mod of_lookup {
    use super::*;
    type It = Lookup;
    fn its_fields(It { key, attempt, timeout, .. }: &It) { let _: &(&policy_core::protocol::Key, &u32, &Duration) = &(key, attempt, timeout); }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug { a }
}

mod of_options {
    use super::*;
    type It = Options;
    fn new() -> It { It::new() }
    fn key(a: It, b: policy_core::protocol::Key) -> It { It::key(a, b) }
    fn fresh_key(a: It, b: policy_core::protocol::Key) -> It { It::fresh_key(a, b) }
    fn resume(a: It, b: policy_core::call::ResumeToken) -> It { It::resume(a, b) }
    fn budget(a: It, b: Duration) -> It { It::budget(a, b) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Debug + Default { a }
}

mod of_outcome {
    use super::*;
    type It<T, E> = Outcome<T, E>;
    fn its_variants<T, E>(a: &It<T, E>) { match a { It::Succeeded { value, report, .. } => { let _: &(&Option<T>, &Report) = &(value, report); } It::Failed { error, report, .. } => { let _: &(&Option<E>, &Report) = &(error, report); } It::Indeterminate { error, resume, report, .. } => { let _: &(&Option<E>, &policy_core::call::ResumeToken, &Report) = &(error, resume, report); } } }
    fn report<T, E>(a: &It<T, E>) -> &Report { It::<T, E>::report(a) }
    fn into_result<T, E>(a: It<T, E>) -> Result<T, Error<E>> { It::<T, E>::into_result(a) }
    fn is_send_1<T, E>(a: It<T, E>) -> impl Send where T: Send, E: Send { a }
    fn is_sync_2<T, E>(a: It<T, E>) -> impl Sync where T: Sync, E: Sync { a }
    fn is_debug_3<T: Debug, E: Debug>(a: It<T, E>) -> impl Debug { a }
}

mod of_report {
    use super::*;
    type It = Report;
    fn retry_advice(a: &It) -> policy_core::evidence::RetryAdvice { It::retry_advice(a) }
    fn reason(a: &It) -> policy_core::evidence::Reason { It::reason(a) }
    fn terminal_class(a: &It) -> Option<policy_core::evidence::TerminalClass> { It::terminal_class(a) }
    fn stopped_by(a: &It) -> Option<policy_core::call::Suppression> { It::stopped_by(a) }
    fn attempts(a: &It) -> u32 { It::attempts(a) }
    fn may_still_land(a: &It) -> u32 { It::may_still_land(a) }
    fn retry_after(a: &It) -> Option<Duration> { It::retry_after(a) }
    fn key(a: &It) -> policy_core::protocol::Key { It::key(a) }
    fn trace(a: &It) -> Option<&policy_core::call::Trace> { It::trace(a) }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + Clone + Display + Debug { a }
}

mod of_reqwest_unredirected {
    use super::*;
    type It = reqwest::Unredirected;
    fn its_fields(It { 0: b }: &It) { let _: &::reqwest::Error = b; }
    fn its_traits(a: It) -> impl Send + Sync + Unpin + Debug + Classify + From<::reqwest::Error> + Display + std::error::Error { a }
}

mod of_run {
    use super::*;
    type It<'a, F, T, C> = Run<'a, F, T, C>;
    fn key<'a, F, T, C>(a: It<'a, F, T, C>, b: policy_core::protocol::Key) -> It<'a, F, T, C> { It::<'a, F, T, C>::key(a, b) }
    fn fresh_key<'a, F, T, C>(a: It<'a, F, T, C>, b: policy_core::protocol::Key) -> It<'a, F, T, C> { It::<'a, F, T, C>::fresh_key(a, b) }
    fn resume<'a, F, T, C>(a: It<'a, F, T, C>, b: policy_core::call::ResumeToken) -> It<'a, F, T, C> { It::<'a, F, T, C>::resume(a, b) }
    fn budget<'a, F, T, C>(a: It<'a, F, T, C>, b: Duration) -> It<'a, F, T, C> { It::<'a, F, T, C>::budget(a, b) }
    fn reconcile<'a, F, T, C, Fut>(a: It<'a, F, T, C>, b: impl FnMut(Lookup) -> Fut + Send + 'a) -> It<'a, F, T, C> where Fut: Future<Output = Answer<T>> + Send + 'a { It::<'a, F, T, C>::reconcile(a, b) }
    fn cancel<'a, F, T, C, Fut>(a: It<'a, F, T, C>, b: impl FnMut(CancelRequest) -> Fut + Send + 'a) -> It<'a, F, T, C> where Fut: Future<Output = ()> + Send + 'a { It::<'a, F, T, C>::cancel(a, b) }
    fn abort_on<'a, F, T, C>(a: It<'a, F, T, C>, b: impl Future<Output = ()> + Send + 'a) -> It<'a, F, T, C> { It::<'a, F, T, C>::abort_on(a, b) }
    fn is_send_1<'a, F, T, C>(a: It<'a, F, T, C>) -> impl Send where F: Send, C: Send, T: Send { a }
}
