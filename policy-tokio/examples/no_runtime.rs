//! Drives `policy-core` with a blocking loop over UDP: no runtime, and one thread for the caller.

use std::collections::HashSet;
use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::net::UdpSocket;
use std::time::{Duration, Instant};

use policy_core::call::{Action, Call, CallOptions, Event, KeyOrigin, Outcome};
use policy_core::{Destination, Policy, Shared, Signal, Span, Time};

/// A datagram is the attempt's number and then the key. A reply is the attempt's number.
fn call(socket: &UdpSocket, key: &str) -> Result<Outcome, Box<dyn Error>> {
    let policy = Policy::builder()
        .attempt_timeout(Span::from_millis(300))
        .destination(Destination::IdempotencyKey)
        .key_retention(Span::from_hours(24))
        .build()?;
    let mut shared = Shared::new(&policy, RandomState::new().hash_one(()));
    let origin = Instant::now();
    let now = || Time::ZERO + origin.elapsed().into();
    let mut options = CallOptions::default();
    // An earlier run may have sent this key, so a refusal alone must not be reported as failed.
    options.key = KeyOrigin::Supplied;
    let mut call = Call::new(&policy, &mut shared, options, now());

    let mut event = Event::Wake;
    loop {
        let step = call.handle(&policy, &mut shared, now(), event);
        for action in step.actions {
            println!("{:>4} ms  {action:?}", step.at.elapsed().as_millis());
            match action {
                Action::Send(sent) => {
                    drop(socket.send(&[&[sent.number as u8], key.as_bytes()].concat()))
                }
                Action::Finish(outcome) => return Ok(outcome),
                _ => {}
            }
        }
        let wait = step.wake.map_or(Span::ZERO, |wake| wake.at.since(now()));
        socket.set_read_timeout(Some(Duration::from(wait).max(Duration::from_millis(1))))?;
        let mut reply = [0];
        event = match socket.recv(&mut reply) {
            Ok(_) => Event::ended(reply[0].into(), Signal::Success),
            Err(_) => Event::Wake,
        };
    }
}

/// Connects to a server that deduplicates, and loses its first reply to each key.
fn connect() -> std::io::Result<UdpSocket> {
    let (server, socket) = (UdpSocket::bind("127.0.0.1:0")?, UdpSocket::bind("127.0.0.1:0")?);
    socket.connect(server.local_addr()?)?;
    std::thread::spawn(move || {
        let (mut committed, mut datagram) = (HashSet::new(), [0; 256]);
        while let Ok((length @ 1.., caller)) = server.recv_from(&mut datagram) {
            if !committed.insert(datagram[1..length].to_vec()) {
                let _ = server.send_to(&datagram[..1], caller);
            }
        }
    });
    Ok(socket)
}

fn main() -> Result<(), Box<dyn Error>> {
    let outcome = call(&connect()?, "order-7")?;
    println!("{} after {} attempts", outcome.verdict, outcome.attempts);
    Ok(())
}

#[test]
fn a_lost_reply_is_recovered_under_the_same_key() {
    let outcome = call(&connect().unwrap(), "order-7").unwrap();
    assert_eq!((outcome.verdict.name(), outcome.result_from), ("succeeded", Some(2)));
}
