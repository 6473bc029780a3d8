//! Many families at once, over lines that drop and a server that is killed.

use std::{
    io,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use anteroom_testkit::count;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;

const COMMANDS: u64 = 12;

struct Gateway {
    family: usize,
    token: String,
    rng: StdRng,
    /// The first command that has not arrived.
    due: u64,
    /// Of the last command that it dealt with.
    cursor: String,
}

impl Gateway {
    /// Reads until the line drops, or the server asks for a later try.
    fn connect(&mut self, address: &str, api: &Client, arrivals: &AtomicUsize) -> io::Result<()> {
        let transport = TRANSPORTS[self.family % 3];
        let mut line =
            Line::try_open(address, transport, &format!("me/messages?token={}&ack={}", self.token, self.cursor), "")?;
        while self.due < COMMANDS {
            let message = line.try_next()?;
            if message["status"] == 503 {
                return Err(io::ErrorKind::ResourceBusy.into());
            }
            assert_eq!(message["payload"][0], self.family, "{message}");
            let number = message["payload"][1].as_u64().unwrap();
            assert!(number <= self.due, "family {} got {number} before {}", self.family, self.due);
            if self.rng.random_bool(0.08) && message["deliveries"].as_u64() < Some(3) {
                return Ok(());
            }
            if number == self.due {
                self.due += 1;
                arrivals.fetch_add(1, Relaxed);
            }
            self.cursor = text(&message["cursor"]).to_owned();
            match transport {
                Transport::Poll => return Ok(()),
                Transport::WebSocket => line.say(json!({"ack": self.cursor}))?,
                Transport::Events => {
                    let ack = json!({"cursor": self.cursor}).to_string();
                    let reply = api
                        .with_token(&self.token)
                        .try_send("POST", "/v1/mailboxes/me/ack", ack)
                        .map_err(io::Error::other)?;
                    assert!(matches!(reply.status, 200 | 503), "{reply}");
                }
            }
        }
        Ok(())
    }
}

#[test]
fn no_command_reaches_another_family_none_is_lost_and_order_holds() {
    let (mut server, families) = (serve(&[]), count(99, 1000));
    let tokens: Vec<_> = (0..families).map(|family| token(&server, &format!("mailboxes/home-{family}:read"))).collect();
    let (address, api, arrivals) = (server.address().to_owned(), server.anonymous(), AtomicUsize::new(0));
    let (address, api, arrivals, deadline) = (&address, &api, &arrivals, Instant::now() + 5 * PATIENCE);
    thread::scope(|scope| {
        for (family, token) in tokens.into_iter().enumerate() {
            let mut gateway =
                Gateway { family, token, rng: StdRng::seed_from_u64(family as u64), due: 0, cursor: String::new() };
            scope.spawn(move || {
                while gateway.due < COMMANDS {
                    assert!(Instant::now() < deadline, "family {family} never got command {}", gateway.due);
                    if gateway.connect(address, api, arrivals).is_err() {
                        thread::sleep(Duration::from_millis(gateway.rng.random_range(50..500)));
                    }
                }
            });
        }
        for number in 0..COMMANDS {
            let command = |family| json!({"mailbox": format!("home-{family}"), "payload": [family, number]});
            server.admin().post("/v1/messages", (0..families).map(command).collect()).expect(201);
            // Kills come while the latest commands are on their way.
            until("most earlier commands have arrived", || {
                arrivals.load(Relaxed) * 10 >= families * (number as usize * 9 + 2)
            });
            if number % 3 == 1 {
                server.restart();
            }
        }
    });
    assert_eq!(arrivals.load(Relaxed), families * COMMANDS as usize);
}
