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
    pub server: Option<Arc<rig::Postgres>>,
}

pub fn both_databases() -> [Database; 2] {
    [None, Some(rig::Postgres::shared())].map(Database::on)
}

impl Database {
    /// With no server, it is SQLite.
    pub fn on(server: Option<Arc<rig::Postgres>>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let sqlite = format!("sqlite://{}/my relay.db", folder.path().display());
        Self { url: server.as_ref().map_or(sqlite, |server| server.database()), folder, server }
    }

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
        Self::spawn(Command::new(program).args(["--listen", "127.0.0.1:0"]).args(flags), database)
            .await
    }

    /// For a test that restarts it, and makes it log an error for each of thousands of requests.
    pub async fn start_at(address: SocketAddr, database: &Database, flags: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_relay"));
        command.arg(format!("--listen={address}")).args(flags).stderr(Stdio::null());
        Self::spawn(&mut command, database).await
    }

    async fn spawn(command: &mut Command, database: &Database) -> Self {
        let mut process = command
            .env("NO_PROXY", "127.0.0.1")
            .args(["--database", &database.url])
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
        Self::start_with(&["--delay", delay]).await
    }

    pub async fn start_with(flags: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_provider"));
        command.args(["--listen", "127.0.0.1:0"]).args(flags).stdout(Stdio::piped());
        let mut process = command.kill_on_drop(true).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let url = lines.next_line().await.unwrap().unwrap().replace("listening on ", "");
        Self { url, lines, process }
    }

    /// Waits for the next thing that it carries out: `charged`, `accepted`, `declined` or `emailed`.
    pub async fn next(&mut self) -> Option<String> {
        Some(self.lines.next_line().await.unwrap()?.split(' ').next()?.to_owned())
    }

    /// Gathers each line that it prints, until `stop` completes.
    pub async fn lines_until(mut self, stop: impl Future) -> Vec<String> {
        let mut lines = Vec::new();
        let gather = async {
            while let Some(line) = self.lines.next_line().await.unwrap() {
                lines.push(line);
            }
        };
        tokio::join!(gather, async {
            stop.await;
            self.process.kill().await.unwrap();
        });
        lines
    }

    pub async fn did_nothing_else(mut self) -> bool {
        self.process.kill().await.unwrap();
        self.next().await.is_none()
    }
}
