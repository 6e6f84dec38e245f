//! A real PgBouncer in front of a test's Postgres, which is stopped when it is dropped.

use std::net::{SocketAddr, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::Postgres;
use crate::postgres::reserved_port;

pub struct PgBouncer {
    address: SocketAddr,
    server: SocketAddr,
    process: Child,
    _folder: tempfile::TempDir,
}

impl PgBouncer {
    /// `setting` is one more line for its configuration. It does not track prepared statements.
    pub fn new(postgres: &Postgres, pool_mode: &str, setting: &str) -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), reserved_port());
        let (address, server) = (port.local_addr().unwrap(), postgres.address);
        let (file, users) = (folder.path().join("pgbouncer.ini"), folder.path().join("users"));
        let program = Some("/usr/sbin/pgbouncer").filter(|it| Path::new(it).exists());
        let mut command = postgres.unprivileged(program.unwrap_or("pgbouncer"));
        let version = command.arg("--version").output().expect("these tests need pgbouncer").stdout;
        let minor =
            String::from_utf8_lossy(&version).split('.').nth(1).and_then(|it| it.parse().ok());
        let untracked = if minor >= Some(21_u32) { "max_prepared_statements = 0" } else { "" };
        let configuration = format!(
            "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {}\nunix_socket_dir =\nauth_type = trust\nauth_file = {}\n\
             pool_mode = {pool_mode}\n{untracked}\n{setting}\n",
            server.port(),
            address.port(),
            users.display(),
        );
        std::fs::write(&file, configuration).and(std::fs::write(users, "\"test\" \"\"\n")).unwrap();
        std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o755)).unwrap();
        let mut command = postgres.unprivileged(program.unwrap_or("pgbouncer"));
        let process = command.arg(file).stderr(Stdio::null()).spawn().unwrap();
        let mut pooler = Self { address, server, process, _folder: folder };
        while TcpStream::connect(address).is_err() {
            assert_eq!(pooler.process.try_wait().unwrap(), None, "pgbouncer did not start");
            std::thread::sleep(Duration::from_millis(10));
        }
        pooler
    }

    /// A database's URL, through the pooler.
    pub fn url_of(&self, url: &str) -> String {
        url.replace(&self.server.to_string(), &self.address.to_string())
    }
}

impl Drop for PgBouncer {
    fn drop(&mut self) {
        let _ = self.process.kill().and(self.process.wait());
    }
}
