//! Page images and texts that have been made, in a local folder of bounded size. The longest unused make way.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    path::PathBuf,
    sync::Arc,
};

use anteroom_api::Id;
use anteroom_store::free_bytes;
use parking_lot::Mutex;
use tempfile::{NamedTempFile, TempPath};

use crate::{
    disk::missing_is_fine,
    files::{Home, Key, Part},
};

/// What the smallest file counts as, which bounds their number and so the memory of the index.
const LEAST_BYTES: u64 = 32 << 10;

/// Every method blocks.
pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
    /// What it leaves free on the disk.
    spared_bytes: u64,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    files: BTreeMap<Key, Entry>,
    by_use: BTreeMap<u64, Key>,
    uses: u64,
    bytes: u64,
}

struct Entry {
    file: Arc<Kept>,
    last_use: u64,
}

/// Dropping it removes the file, which should happen outside the lock.
struct Kept {
    path: TempPath,
    size: u64,
    checksum: u32,
}

impl Kept {
    fn open_if_whole(&self) -> Option<File> {
        let (mut file, mut hasher) =
            (BufReader::with_capacity(64 << 10, File::open(&self.path).ok()?), crc32fast::Hasher::new());
        while let length @ 1.. = file.fill_buf().ok()?.len() {
            hasher.update(file.buffer());
            file.consume(length);
        }
        (hasher.finalize() == self.checksum).then(|| file.into_inner())
    }
}

impl Index {
    fn put(&mut self, key: &Key, file: Arc<Kept>) {
        self.uses += 1;
        self.bytes += file.size.max(LEAST_BYTES);
        self.by_use.insert(self.uses, key.clone());
        self.files.insert(key.clone(), Entry { file, last_use: self.uses });
    }

    fn take(&mut self, key: &Key) -> Option<Entry> {
        let entry = self.files.remove(key)?;
        self.by_use.remove(&entry.last_use);
        self.bytes -= entry.file.size.max(LEAST_BYTES);
        Some(entry)
    }
}

impl Cache {
    /// Starts empty, so no file has to be synced.
    pub fn new(folder: PathBuf, max_bytes: u64, spared_bytes: u64) -> io::Result<Self> {
        missing_is_fine(fs::remove_dir_all(&folder))?;
        Ok(Self { folder, max_bytes, spared_bytes, index: Mutex::default() })
    }

    /// A file and its size, unless it is missing or damaged. It can be read to its end whatever becomes of it here.
    pub fn open(&self, key: &Key) -> Option<(File, u64)> {
        let mut index = self.index.lock();
        let file = index.take(key)?.file;
        index.put(key, Arc::clone(&file));
        drop(index);
        Some((file.open_if_whole()?, file.size))
    }

    pub fn keep(&self, key: &Key, bytes: &[u8]) -> io::Result<()> {
        let size = bytes.len() as u64;
        fs::create_dir_all(&self.folder)?;
        if size > self.max_bytes
            || free_bytes(&self.folder).is_ok_and(|room| room.saturating_sub(size) < self.spared_bytes)
        {
            return Ok(());
        }
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        let file = Kept { path: file.into_temp_path(), size, checksum: crc32fast::hash(bytes) };
        let mut index = self.index.lock();
        let mut dropped = vec![index.take(key)];
        index.put(key, Arc::new(file));
        while index.bytes > self.max_bytes
            && let Some((_, oldest)) = index.by_use.pop_first()
        {
            dropped.push(index.take(&oldest));
        }
        drop((index, dropped));
        Ok(())
    }

    /// Removes the files of one document, or with `None` of all.
    pub fn forget(&self, home: &Home, document: Option<Id>) {
        let mut index = self.index.lock();
        let first = Key::new(home.clone(), document.unwrap_or_default(), Part::Original);
        let keys = index.files.range(first..).map(|(key, _)| key);
        let keys: Vec<_> =
            keys.take_while(|key| key.home == *home && document.is_none_or(|id| key.id == id)).cloned().collect();
        let dropped: Vec<_> = keys.iter().map(|key| index.take(key)).collect();
        drop((index, dropped));
    }
}

#[test]
fn the_longest_unused_file_makes_way_and_a_document_takes_only_its_own_along() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(folder.path().to_owned(), 3 * LEAST_BYTES, 0).unwrap();
    let home = Home::lone(&"a".parse().unwrap());
    let keys = [1, 2, 3, 4].map(|id| Key::new(home.clone(), Id(id), Part::Text));
    for key in &keys {
        cache.keep(key, b"text").unwrap();
        cache.open(&keys[0]).unwrap();
    }
    cache.forget(&home, Some(Id(3)));
    assert_eq!(keys.each_ref().map(|key| cache.open(key).is_some()), [true, false, false, true]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}
