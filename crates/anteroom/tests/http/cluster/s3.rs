//! Files in S3.

use anteroom_testkit::{Receiver, S3};

use super::*;

#[test]
#[ignore = "needs PostgreSQL, moto and LibreOffice"]
fn documents_go_through_any_node_into_a_bucket_and_outlive_their_owner() {
    let (database, s3) = (Database::new(), S3::start("files"));
    let launch = Launch::new(BINARY).flags(&["--node-lease", LONG_LEASE]);
    let missing = S3::configure(launch.clone(), s3.url(), "s3://typo").on_database(&database.url());
    let refusal = missing.refusal().log;
    assert!(refusal.contains("the bucket does not exist") && refusal.contains("typo"), "{refusal}");
    assert!(!refusal.contains(S3::SECRET));

    let launch = S3::configure(launch, s3.url(), "s3://files/app");
    let mut cluster = Cluster::start(launch, database.port(), |port| database.url_at(port));
    cluster.nodes[0].admin().namespace("tenant").put("/v1/settings/documents", json!({})).expect(200);
    let owner = cluster.owner("tenant", 0);
    let api = cluster.nodes[(owner + 1) % 3].admin().with_header("Anteroom-Namespace", "tenant");
    let letter = api.send("POST", "/v1/documents?name=letter.txt&wait=120s", "Dear reader").expect(201);
    assert_eq!(letter["state"], "ready", "{letter}");
    // Large enough to go in several parts.
    api.put("/v1/settings/documents", json!({"paused": true})).expect(200);
    let content: String = (0..1_500_000).map(|n| format!("{n:07}\n")).collect();
    let large = id(&api.send("POST", "/v1/documents?name=large.txt", &content).expect(201));
    let is_its_key = |key: &String| key.starts_with("app/ns.tenant.") && key.ends_with(&format!("/{large}/original"));
    assert!(s3.keys("files").iter().any(is_its_key), "{:?}", s3.keys("files"));

    assert!(cluster.nodes[owner].terminate().success());
    let original = format!("/v1/documents/{large}/original");
    assert!(api.get(&original).body == content);
    assert_eq!(api.with_header("Range", "bytes=8000000-8000006").get(&original).body, "1000000");
    assert!(api.get(&format!("/v1/documents/{}/text", id(&letter))).body.contains("Dear reader"));

    api.delete(&format!("/v1/documents/{large}")).expect(200);
    until("its file is gone", || !s3.keys("files").iter().any(|key| key.contains(&large)));
    api.delete("/v1/namespaces/tenant").expect(200);
    assert!(matches!(&s3.keys("files")[..], [mark] if mark.starts_with("app/cluster/")), "{:?}", s3.keys("files"));
}

#[test]
fn a_bucket_that_cannot_be_used_is_explained_without_secrets() {
    let denying = Receiver::start(|_, stream| {
        let body = format!("<Error><Code>SignatureDoesNotMatch</Code><Request>{}</Request></Error>", S3::SECRET);
        std::io::Write::write_all(
            stream,
            format!("HTTP/1.1 403 No\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes(),
        )
    });
    let (down, with_secret) = (Receiver::down(), format!("s3://key:{}@files", S3::SECRET));
    for (endpoint, place, cause) in [
        (down.url(), "s3://files", "Connection refused"),
        (denying.url(), "s3://files", "the credentials are wrong"),
        (down.url(), &with_secret, "AWS_SECRET_ACCESS_KEY"),
        (down.url(), "gs://files", "s3://BUCKET"),
    ] {
        let refusal = S3::configure(Launch::new(BINARY), &endpoint, place).refusal().log;
        assert!(refusal.contains(cause) && !refusal.contains(S3::SECRET), "{place}: {refusal}");
    }
}

#[test]
fn a_bucket_that_forbids_asking_for_a_missing_file_and_a_limit_beyond_s3s_are_refused_at_the_start() {
    let bucket = Receiver::start(|request, stream| {
        let (status, body) = match request.place {
            0 | 1 => (200, ""),
            2 => (200, "<ListBucketResult></ListBucketResult>"),
            3 => (200, "<DeleteResult><Deleted><Key>probe</Key></Deleted></DeleteResult>"),
            _ => (403, ""),
        };
        let head = "ETag: \"1\"\r\nLast-Modified: Fri, 01 Jan 2027 00:00:00 GMT\r\nConnection: close";
        let answer = format!("HTTP/1.1 {status} S\r\n{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        std::io::Write::write_all(stream, answer.as_bytes())
    });
    let launch = S3::configure(Launch::new(BINARY), &bucket.url(), "s3://files").env("AWS_SESSION_TOKEN", "");
    let refusal = |launch: Launch| launch.refusal().log;
    assert!(refusal(launch.clone()).contains("may not put, get, list"));
    let last = bucket.request(4);
    assert!(last.line.starts_with("HEAD") && !last.headers.contains_key("x-amz-security-token"), "{last:?}");
    assert!(refusal(launch.flags(&["--max-upload", "50GiB"])).contains("lower --max-upload"));
}
