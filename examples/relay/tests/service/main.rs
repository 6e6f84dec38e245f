//! The real program, on both databases, against both clients.

mod clients;
mod routes;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

struct Database {
    url: String,
    folder: tempfile::TempDir,
    _server: Option<Arc<rig::Postgres>>,
}

fn both_databases() -> [Database; 2] {
    [None, Some(rig::Postgres::shared())].map(|server| {
        let folder = tempfile::tempdir().unwrap();
        let sqlite = format!("sqlite://{}/my relay.db", folder.path().display());
        Database {
            url: server.as_ref().map_or(sqlite, |server| server.database()),
            folder,
            _server: server,
        }
    })
}

impl Database {
    fn exports(&self) -> Vec<PathBuf> {
        let files = std::fs::read_dir(self.folder.path().join("exports")).unwrap();
        files.map(|file| file.unwrap().path()).collect()
    }
}

struct Relay {
    address: SocketAddr,
    process: Child,
}

impl Relay {
    async fn start(database: &Database, flags: &[&str]) -> Self {
        let mut process = Command::new(env!("CARGO_BIN_EXE_relay"))
            .args(["--listen", "127.0.0.1:0", "--database", &database.url])
            .args(flags)
            .current_dir(&database.folder)
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let line =
            BufReader::new(process.stdout.take().unwrap()).lines().next_line().await.unwrap();
        Self { address: line.unwrap().rsplit('/').next().unwrap().parse().unwrap(), process }
    }

    fn post(&self, path: &str, key: &str, body: &str) -> reqwest::RequestBuilder {
        let request = plain().post(format!("http://{}{path}", self.address)).bearer_auth("acme");
        request
            .header("idempotency-key", key)
            .header("content-type", "application/json")
            .body(body.to_owned())
    }

    async fn get(&self, tenant: &str, path: &str) -> Value {
        let response =
            plain().get(format!("http://{}{path}", self.address)).bearer_auth(tenant).send().await;
        serde_json::from_slice(&response.unwrap().bytes().await.unwrap()).unwrap()
    }
}

fn plain() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}
