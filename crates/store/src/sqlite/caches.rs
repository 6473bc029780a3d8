//! Bounds the page caches of all files together. Each connection would keep its 2 MB for good, however many there are.

use std::{
    collections::VecDeque,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use rusqlite::Connection;

/// How many connections keep their caches.
const KEPT: usize = 16;

pub type Shared = Arc<Mutex<Connection>>;

/// The connections that have a cache, the one used last first.
#[derive(Default)]
pub struct Caches(Mutex<VecDeque<Weak<Mutex<Connection>>>>);

impl Caches {
    /// Runs `work`, and then empties the cache that has gone unused for longest if there is one too many.
    pub fn using<T>(&self, connection: &Shared, work: impl FnOnce(&mut Connection) -> T) -> T {
        let outcome = work(&mut connection.lock());
        let oldest = {
            let mut recent = self.0.lock();
            recent.retain(|other| other.as_ptr() != Arc::as_ptr(connection));
            recent.push_front(Arc::downgrade(connection));
            (recent.len() > KEPT).then(|| recent.pop_back()?.upgrade()).flatten()
        };
        // One that is in use comes back into the list. A failure costs only the memory.
        if let Some(oldest) = oldest.as_ref().and_then(|oldest| oldest.try_lock()) {
            let _ = oldest.execute_batch("PRAGMA shrink_memory");
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_connections_used_last_answer_from_their_caches() {
        let folder = tempfile::tempdir().unwrap();
        let (path, caches) = (folder.path().join("file.db"), Caches::default());
        let open = || Arc::new(Mutex::new(Connection::open(&path).unwrap()));
        open().lock().execute_batch("CREATE TABLE words (word); INSERT INTO words VALUES ('cached')").unwrap();
        let read = |connection| {
            let select =
                |connection: &mut Connection| connection.query_row("SELECT * FROM words", [], |row| row.get(0));
            caches.using::<rusqlite::Result<String>>(connection, select).unwrap()
        };
        let connections: Vec<_> = (0..=KEPT).map(|_| open()).collect();
        connections.iter().for_each(|connection| drop(read(connection)));

        // SQLite cannot know of this change, so it shows only where the page is read again.
        let mut bytes = std::fs::read(&path).unwrap();
        let at = bytes.windows(6).position(|word| word == b"cached").unwrap();
        bytes[at..at + 6].copy_from_slice(b"reread");
        std::fs::write(&path, bytes).unwrap();
        assert_eq!([1, KEPT, 0].map(|place| read(&connections[place])), ["cached", "cached", "reread"]);
    }
}
