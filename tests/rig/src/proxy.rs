//! A TCP proxy that asks a rule what to do with each chunk.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Toward {
    Server,
    Client,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    None,
    Delay(Duration),
    /// Drops the chunk, and closes both sides.
    Cut,
    /// Drops the chunk and all that follows it, and closes neither side.
    Silence,
    /// Closes the client's side now, and delivers the chunk to the server after this long.
    CutThenDeliver(Duration),
}

type Rule = dyn Fn(Toward, &[u8]) -> Fault + Send + Sync;

pub async fn proxy(
    target: SocketAddr,
    rule: impl Fn(Toward, &[u8]) -> Fault + Send + Sync + 'static,
) -> SocketAddr {
    let (listener, rule) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Arc::new(rule));
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(connect(client, target, rule.clone()));
        }
    });
    address
}

async fn connect(mut client: TcpStream, target: SocketAddr, rule: Arc<Rule>) -> Option<()> {
    let mut server = TcpStream::connect(target).await.ok()?;
    client.set_nodelay(true).and(server.set_nodelay(true)).ok()?;
    let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
    let (delay, chunk) = tokio::select! {
        late = carry(from_client, to_server, Toward::Server, &*rule) => late?,
        late = carry(from_server, to_client, Toward::Client, &*rule) => late?,
    };
    drop(client);
    tokio::time::sleep(delay).await;
    server.write_all(&chunk).await.ok()?;
    server.read(&mut [0]).await.ok().map(drop)
}

/// Ends with a chunk that is still to be delivered, if there is one.
async fn carry(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    toward: Toward,
    rule: &Rule,
) -> Option<(Duration, Vec<u8>)> {
    let mut buffer = vec![0; 16 * 1024];
    loop {
        let length = from.read(&mut buffer).await.ok().filter(|length| *length > 0)?;
        match rule(toward, &buffer[..length]) {
            Fault::None => {}
            Fault::Delay(delay) => tokio::time::sleep(delay).await,
            Fault::Cut => return None,
            Fault::Silence => std::future::pending().await,
            Fault::CutThenDeliver(delay) => return Some((delay, buffer[..length].into())),
        }
        to.write_all(&buffer[..length]).await.ok()?;
    }
}
