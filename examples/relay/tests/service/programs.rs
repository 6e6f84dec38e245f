//! The real programs, and a database for them.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};

pub struct Database {
    pub url: String,
    folder: tempfile::TempDir,
    _server: Option<Arc<rig::Postgres>>,
}

pub fn both_databases() -> [Database; 2] {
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
    pub fn exports(&self) -> Vec<PathBuf> {
        let files = std::fs::read_dir(self.folder.path().join("exports")).unwrap();
        files.map(|file| file.unwrap().path()).collect()
    }
}

pub struct Relay {
    pub address: SocketAddr,
    pub process: Child,
}

impl Relay {
    pub async fn start(database: &Database, flags: &[&str]) -> Self {
        Self::start_build(env!("CARGO_BIN_EXE_relay"), database, flags).await
    }

    pub async fn start_build(program: &str, database: &Database, flags: &[&str]) -> Self {
        let mut process = Command::new(program)
            .env("NO_PROXY", "127.0.0.1")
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

    pub fn post(&self, path: &str, key: &str, body: &str) -> reqwest::RequestBuilder {
        let request = plain().post(format!("http://{}{path}", self.address)).bearer_auth("acme");
        request
            .header("idempotency-key", key)
            .header("content-type", "application/json")
            .body(body.to_owned())
    }

    pub async fn get(&self, tenant: &str, path: &str) -> Value {
        let response =
            plain().get(format!("http://{}{path}", self.address)).bearer_auth(tenant).send().await;
        serde_json::from_slice(&response.unwrap().bytes().await.unwrap()).unwrap()
    }
}

pub fn plain() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

pub struct Provider {
    pub url: String,
    lines: Lines<BufReader<ChildStdout>>,
    process: Child,
}

impl Provider {
    pub async fn start(delay: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_provider"));
        command.args(["--listen", "127.0.0.1:0", "--delay", delay]).stdout(Stdio::piped());
        let mut process = command.kill_on_drop(true).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let url = lines.next_line().await.unwrap().unwrap().replace("listening on ", "");
        Self { url, lines, process }
    }

    /// Waits for the next thing that it carries out: `charged`, `declined` or `emailed`.
    pub async fn next(&mut self) -> Option<String> {
        Some(self.lines.next_line().await.unwrap()?.split(' ').next()?.to_owned())
    }

    pub async fn did_nothing_else(mut self) -> bool {
        self.process.kill().await.unwrap();
        self.next().await.is_none()
    }
}
