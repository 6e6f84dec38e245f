//! Exports: a file that is created only if it does not exist, outside the ledger's transaction.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{Response, StatusCode, header};
use policy_ledger::http::result_of;
use policy_ledger::{
    Answer, Backend, Destination, Effect, Error, Finding, Intent, Lookup, OperationId, Signal,
    Worker, fingerprint,
};
use serde_json::json;
use tokio::task::spawn_blocking;

use crate::events::json_text;

#[derive(Clone)]
pub struct Exports {
    pub folder: PathBuf,
    pub crashes: bool,
}

/// The name stands for the identity and the intent, so a file with it is exactly this export.
pub fn effects(id: &OperationId, intent: &Intent) -> Vec<Effect> {
    let digest =
        fingerprint::of_parts(&[id.tenant().as_bytes(), id.key().as_bytes(), intent.fingerprint()]);
    let name: String = digest.fingerprint().iter().map(|byte| format!("{byte:02x}")).collect();
    vec![Effect::new(Destination::ConditionalWrite, name + ".json")]
}

pub async fn create<DB: Backend>(
    State(exports): State<Exports>,
    worker: Worker<DB>,
    body: Bytes,
) -> Result<Response<Body>, Error> {
    let (content, name) = (json_text(&body)?.to_owned(), worker.effects()[0].clone());
    let response = created(&name);
    if worker.dispatch(0).await? {
        let written = spawn_blocking(move || exports.create_if_absent(&name, &content)).await;
        let signal = match written.map_err(io::Error::other).flatten() {
            Ok(()) => Signal::Success,
            Err(error) => {
                tracing::error!(%error, "an export may not have been written");
                Signal::Unrecognised
            }
        };
        worker.report(0, signal).await?;
    }
    Ok(response.map(Body::from))
}

fn created(name: &str) -> Response<Bytes> {
    let response = Response::builder()
        .status(StatusCode::CREATED)
        .header(header::CONTENT_TYPE, "application/json");
    response.body(json!({ "file": name }).to_string().into()).expect("the head is constant")
}

impl Exports {
    pub async fn look(self, lookup: Lookup) -> Answer {
        let path = self.folder.join(&lookup.identity);
        match spawn_blocking(move || fs::exists(path)).await {
            Ok(Ok(true)) => Answer::committed(result_of(created(&lookup.identity))),
            Ok(Ok(false)) => Finding::Absent.into(),
            _ => Finding::Unknown.into(),
        }
    }

    /// The file appears whole, or not at all.
    fn create_if_absent(&self, name: &str, content: &str) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(content.as_bytes())?;
        draft.as_file().sync_all()?;
        match draft.persist_noclobber(self.folder.join(name)) {
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => {
                return Err(failure.error);
            }
            _ if cfg!(unix) => File::open(&self.folder)?.sync_all()?,
            _ => {}
        }
        if self.crashes {
            std::process::exit(1);
        }
        Ok(())
    }
}
