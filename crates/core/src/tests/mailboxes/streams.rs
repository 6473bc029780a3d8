//! The rounds of a stream.

use anteroom_api::{mailboxes::ReadMessages, parse};

use super::*;
use crate::Follow;

/// A stream between two rounds.
struct Stream(Follow);

impl Stream {
    fn open(query: &str) -> Self {
        Self(ReadMessages { mailbox: "m".parse().unwrap(), query: parse::query(query).unwrap() }.into())
    }

    /// The cursors of the next round's messages, or the code that ends the stream.
    fn round(&mut self, world: &mut World) -> Result<Vec<String>, &'static str> {
        let followed = world.ask(self.0.clone()).unwrap().map_err(|problem| problem.code.as_str())?;
        self.0 = followed.next;
        Ok(followed.delivery.messages.iter().map(|message| message.cursor.unwrap().to_string()).collect())
    }
}

fn ack(world: &mut World, cursor: &str) {
    world.ok("POST /v1/mailboxes/m/ack", json!({"cursor": cursor}));
}

#[test]
fn a_stream_has_at_most_max_unacknowledged_and_repeats_none() {
    let (mut world, mut stream) = (World::new(), Stream::open("ack=&max=3"));
    send(&mut world, &["a", "b", "c", "d", "e", "f"]);
    let first = stream.round(&mut world).unwrap();
    world.pass("1m");
    assert_eq!((first.len(), stream.round(&mut world).unwrap().len()), (3, 0));
    ack(&mut world, &first[1]);
    assert_eq!(stream.round(&mut world).unwrap().len(), 2);
    assert_eq!(each(&world.get("/v1/messages?mailbox=m")["items"], "deliveries"), json!([1, 1, 1, 1, 1, 0]));
}

#[test]
fn a_new_stream_gets_repeats_one_at_a_time_and_the_old_one_stays_displaced() {
    let (mut world, mut old, mut new) = (World::new(), Stream::open("ack="), Stream::open("ack="));
    send(&mut world, &["a", "b"]);
    let lost = old.round(&mut world).unwrap();
    send(&mut world, &["c", "d"]);
    for cursor in &lost {
        assert_eq!(new.round(&mut world).unwrap(), std::slice::from_ref(cursor));
        assert_eq!(new.round(&mut world).unwrap().len(), 0);
        ack(&mut world, cursor);
    }
    assert_eq!(old.round(&mut world), Err("superseded"));
    assert_eq!(new.round(&mut world).unwrap().len(), 2);
}

#[test]
fn only_a_stream_s_first_round_is_refused_for_its_token_s_waiting_requests() {
    let mut world = World::with(crate::Limits { waiting_per_token: 1, ..crate::Limits::default() });
    let (_, reader) = world.issue(json!({"grants": ["mailboxes/*:manage"]}));
    world.acting_as(reader, |world| {
        let mut stream = Stream::open("ack=&wait=15s");
        send(world, &["a"]);
        stream.round(world).unwrap();
        let _poll = world.open("GET /v1/mailboxes/other/messages?ack=&wait=25s", Value::Null);
        send(world, &["b"]);
        assert_eq!(Stream::open("ack=&wait=15s").round(world), Err("too_many_waiting"));
        assert_eq!(stream.round(world).unwrap().len(), 1);
    });
}
