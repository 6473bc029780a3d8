//! The files in a real folder.

use std::{io::ErrorKind, time::Duration};

use tempfile::TempDir;

use super::*;

/// Of what [`put`] stores.
const SHA256: &str = "84d89877f0d4041efb6bf91a16f0248f2fd573e6af05c19f96bedb9f882f7882";

fn open(folder: &TempDir) -> Files {
    Files::open(folder.path().join("files").to_str().unwrap(), folder.path().join("copies")).unwrap()
}

async fn put(files: &Files, namespace: &str, id: u64) -> Key {
    let key = Key::new(Home::lone(&namespace.parse().unwrap()), Id(id), Part::Original);
    let mut writer = files.writer(&key);
    writer.write(b"0123456789").await.unwrap();
    writer.finish().await.unwrap();
    key
}

#[tokio::test]
async fn a_pin_holds_back_removals_in_its_namespace_alone() {
    let folder = TempDir::new().unwrap();
    let files = open(&folder);
    let (pinned, other) = (put(&files, "a", 1).await, put(&files, "b", 1).await);
    let pin = files.pin(&pinned.home.namespace);
    files.remove_document(&other.home, other.id).await.unwrap();
    let mut removal = std::pin::pin!(files.remove_document(&pinned.home, pinned.id));
    assert!(tokio::time::timeout(Duration::from_millis(50), &mut removal).await.is_err());
    assert_eq!(files.size(&pinned).await.unwrap(), 10);
    drop(pin);
    removal.await.unwrap();
    assert_eq!(files.size(&pinned).await.unwrap_err().kind(), ErrorKind::NotFound);
}

#[tokio::test]
async fn the_next_start_finishes_a_deletion_and_spares_a_namespace_that_survived_it() {
    let folder = TempDir::new().unwrap();
    let files = open(&folder);
    let (deleted, survivor) = (put(&files, "../办公室", 1).await, put(&files, "survivor", 1).await);
    for key in [&deleted, &survivor] {
        files.condemn(&key.home.namespace).await.unwrap();
        assert_eq!(std::fs::read(files.local(key, SHA256).await.unwrap().path()).unwrap(), b"0123456789");
    }
    open(&folder).finish_deletions(&["survivor".to_owned()]).await.unwrap();
    assert!(files.size(&deleted).await.is_err());
    // Its mark is gone too, so a later start does not take it for deleted.
    open(&folder).finish_deletions(&[]).await.unwrap();
    assert!(files.size(&survivor).await.is_ok());
}

#[tokio::test]
async fn a_store_that_is_no_folder_gives_local_copies_that_go_with_their_document() {
    let folder = TempDir::new().unwrap();
    let files = Files { store: Arc::new(object_store::memory::InMemory::new()), folder: None, ..open(&folder) };
    let key = put(&files, "a", 1).await;
    let path = files.local(&key, SHA256).await.unwrap().path().to_owned();
    assert_eq!(std::fs::read(&path).unwrap(), b"0123456789");
    files.remove_document(&key.home, key.id).await.unwrap();
    assert!(!path.exists() && files.size(&key).await.is_err());
}

#[tokio::test]
async fn removing_a_generation_spares_the_same_document_in_any_other() {
    let folder = TempDir::new().unwrap();
    let files = open(&folder);
    let [lone, old, new] = [None, Some(1), Some(2)]
        .map(|generation| Key::new(Home { namespace: "a".parse().unwrap(), generation }, Id(1), Part::Original));
    for key in [&lone, &old, &new] {
        files.writer(key).finish().await.unwrap();
    }
    files.remove_generation(&old.home).await.unwrap();
    assert!(files.size(&old).await.is_err() && files.size(&lone).await.is_ok() && files.size(&new).await.is_ok());
}

#[tokio::test]
async fn readers_that_come_together_share_one_copy_and_a_damaged_one_is_not_kept() {
    let folder = TempDir::new().unwrap();
    let files = Files { store: Arc::new(object_store::memory::InMemory::new()), folder: None, ..open(&folder) };
    let key = put(&files, "a", 1).await;
    // It was sound a moment ago, which says nothing about what is downloaded now.
    files.verify(&key, SHA256).await.unwrap();
    files.store.put(&key.path(), "0123456780".into()).await.unwrap();
    assert!(is_damage(&files.local(&key, SHA256).await.err().unwrap()));
    put(&files, "a", 1).await;
    let (first, second) = tokio::try_join!(files.local(&key, SHA256), files.local(&key, SHA256)).unwrap();
    assert_eq!(first.path(), second.path());
    assert_eq!(std::fs::read_dir(folder.path().join("copies")).unwrap().count(), 1);
}
