//! Paths, queries and bodies, one request to a line. Whatever they leave behind can be exported and imported again.

use crate::{
    lines_of,
    namespace::{Log, Namespace, SAMPLES, lines},
    routine,
};

pub fn seeds() -> Vec<Vec<u8>> {
    lines_of(
        r#"POST queues/mail/jobs?wait=1s [{"payload":[1],"at":"2027-03-01 09:00","time_zone":"UTC","priority":-1,"key":"reminder","on_conflict":"replace"},{"delay":5,"order_key":"ada","group":"g","timeout":"1s","max_attempts":1}]
        PUT queues/games {"rate":{"max":1,"per":"1s"},"backoff":{"first":0},"concurrency":1,"keep_done":0,"notify":{"mailbox":"m","ttl":1}}
        DELETE queues/games/jobs?state=ready
        GET queues/mail/jobs?state=ready&limit=2&newest_first=true&cursor=MWs0MmttbTMxYnE
        GET search?text=a&cursor=cXVldWVzL21haWw
        GET mailboxes?cursor=aG9tZS0q
        GET pools/lab/tickets?since=2027-01-01T00:00Z&until=9999-01-01T00:00Z&user=ada
        GET pools/lab/usage?since=0001-01-01T00:00Z
        POST messages [{"mailbox":"players","ttl":"1ms","key":"k","max_deliveries":1}]
        PUT mailboxes/p* {"max_depth":1,"when_full":"drop_oldest","keep_done":0,"offline_after":1}
        GET mailboxes/home-1/messages?ack=1k42kmm31bq-00c0ffee&max=1
        PUT pools/lab {"attended":true,"resources":[{"name":"bench","labels":{"a":"b"}}],"max_hold":1,"idle_after":1,"keep_history":0,"per_user":1}
        POST pools/desk/tickets {"user":"bob","on_conflict":"replace","count":1,"max_wait":1,"labels":{"name":"seat"}}
        PUT schedules/pair {"target":{"mailbox":"m"},"revision":3,"steps":[{"name":"held","delay":"36525d"},{"name":"last","delay":"36525d"}]}
        PUT schedules/replaced {"target":{"queue":"q"},"cron":"0 0 1 1 *","time_zone":"UTC","missed":"skip"}
        PUT setup?dry_run=false {"schedules":{"replaced":{"target":{"queue":"q"},"delay":0}},"queues":{"q":{"paused":true}}}
        POST tokens {"user":"u","grants":["queues/*:put"],"expires_in":"1s"}"#,
    )
}

pub fn run(input: &[u8]) {
    let mut namespace = Log::import(lines(SAMPLES[0])).and_then(Namespace::open).unwrap();
    let requests = String::from_utf8_lossy(input);
    let accepted = requests.lines().filter(|request| !namespace.send(request).is_null() && !request.starts_with("GET"));
    if accepted.count() > 0 {
        namespace.assert_fits();
        routine::run(namespace);
    }
}
