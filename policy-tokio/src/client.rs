//! Calls to one dependency.

use std::fmt;
use std::sync::Arc;

use policy_caller::driving::Dependency;
use policy_core::Policy;
use policy_core::policy::Lint;

use crate::{Attempt, ClientMetrics, Key, ResumeToken, Run};

/// Calls to one dependency. Clones share its retry budget, breaker and concurrency limit, so make
/// one and keep it.
#[derive(Clone)]
pub struct Client(pub(crate) Arc<Dependency>);

/// Makes a [`Client`].
pub type ClientBuilder = policy_caller::ClientBuilder<Client>;

impl Client {
    /// A client with no name and no listener.
    ///
    /// # Errors
    /// The policy has an error-level finding.
    pub fn new(policy: Policy) -> Result<Self, Lint> {
        Self::builder(policy).build()
    }

    /// Starts a client that has a name or a listener.
    pub fn builder(policy: Policy) -> ClientBuilder {
        ClientBuilder::new(policy, || tokio::time::Instant::now().into_std(), Self)
    }

    /// Runs `work` once for each attempt. Await the result, or set its options first.
    ///
    /// `Ok` says that the effect committed, unless [`Run::classify_result`] says otherwise. With
    /// the `reqwest` feature, a returned `Response` is judged by its status.
    ///
    /// The error must implement [`Classify`](crate::Classify), or be given to [`Run::classify`].
    /// Otherwise the compiler says that `Run` is not a future.
    #[inline(always)]
    pub fn run<F, Fut, T, E>(&self, work: F) -> Run<'_, F, T>
    where
        F: FnMut(Attempt) -> Fut,
        Fut: Future<Output = Result<T, E>>,
    {
        Run::new(self, work)
    }

    /// A token for a call that has not begun. Save it, and then make the call with
    /// [`fresh_key`](Run::fresh_key). After a crash, [`resume`](Run::resume) it: the request is then
    /// sent only if a repeat is harmless, and is otherwise only looked up.
    pub fn resume_token(&self, key: &Key) -> ResumeToken {
        self.0.resume_token(key)
    }

    /// The policy that its calls run under.
    pub fn policy(&self) -> &Policy {
        &self.0.policy
    }

    /// The counters so far.
    pub fn metrics(&self) -> ClientMetrics {
        self.0.metrics()
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("name", &self.0.name).finish_non_exhaustive()
    }
}
