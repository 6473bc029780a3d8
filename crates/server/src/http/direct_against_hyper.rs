//! Whatever request the direct path takes, hyper would have read the same, and would have ended at the same byte.

use std::convert::Infallible;

use bytes::Bytes;
use futures_util::FutureExt;
use http::{HeaderMap, Method, Request, Response, Uri, Version};
use http_body_util::{BodyExt, Full};
use hyper::{body::Body, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, join, sink};

use super::direct::{Manner, take_request};

type Reading = (Method, Uri, Version, HeaderMap, Option<Bytes>);

const NEXT: &str = "GET /next HTTP/1.1\r\n\r\n";

async fn reading(request: Request<impl Body>) -> Reading {
    let (head, body) = request.into_parts();
    (head.method, head.uri, head.version, head.headers, body.collect().await.ok().map(|body| body.to_bytes()))
}

fn read_by_hyper(bytes: &[u8]) -> Vec<Reading> {
    let readings = Mutex::new(Vec::new());
    let service = service_fn(|request| async {
        let reading = reading(request).await;
        readings.lock().push(reading);
        Ok::<_, Infallible>(Response::new(Full::<Bytes>::default()))
    });
    let socket = TokioIo::new(join(bytes.chain(NEXT.as_bytes()), sink()));
    let connection = http1::Builder::new().half_close(true).serve_connection(socket, service);
    drop(tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(connection));
    readings.into_inner()
}

#[test]
fn both_read_the_same() {
    let seeds = [
        "POST /v1/queues/a%20b/jobs?wait=1s HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\nConnection: TE, Close\r\n\r\n{}",
        "PUT http://h/v1/x#y HTTP/1.1\r\ncontent-length:04 \r\nA: b\r\nA:\t\r\n\r\nbodyGET / HTTP/1.1\r\n\r\n",
        "\r\nGET /é HTTP/1.0\nConnection: keep-alive\n\n",
        "GET / HTTP/1.0\r\nConnection: keep-alive\r\nConnection: close\r\n\r\n",
        "DELETE * HTTP/1.1\r\nConnection: close\r\nConnection: keep-alive\r\n\r\n",
        "POST / HTTP/1.1\r\nContent-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    ];
    let mut taken = 0;
    anteroom_testkit::fuzz(&seeds, 10_000, |input| {
        let mut rest = Bytes::copy_from_slice(input);
        let Some(request) = take_request(&mut rest) else { return assert_eq!(rest, input) };
        let closes = Manner::of(request.version(), request.headers()).closes;
        let by_hyper = read_by_hyper(&input[..input.len() - rest.len()]);
        assert_eq!(by_hyper.first(), reading(request).now_or_never().as_ref());
        // Closing is always safe. Going on is so only if both find the next request in the same place.
        assert!(closes || by_hyper.get(1).is_some_and(|next| next.0 == Method::GET && next.1 == "/next"));
        taken += 1;
    });
    assert!(taken > 1000, "only {taken} requests were compared");
}
