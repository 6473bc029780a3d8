//! Single gRPC calls over one HTTP/2 connection.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use bytes::{BufMut, Bytes};
use h2::client::SendRequest;
use prost::Message;
use tokio::net::TcpStream;

/// A flag for compression, and the length.
const PREFIX_BYTES: usize = 5;

pub struct Channel(SendRequest<Bytes>);

impl Channel {
    pub async fn open(address: SocketAddr) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        let (sender, connection) = h2::client::handshake(stream).await?;
        tokio::spawn(connection);
        Ok(Self(sender))
    }

    /// `method` is such as `etcdserverpb.Lease/LeaseGrant`.
    pub async fn call<A: Message + Default>(&mut self, method: &str, message: &impl Message) -> Result<A> {
        let head = http::Request::post(format!("http://localhost/{method}"));
        let head = head.header("content-type", "application/grpc").header("te", "trailers").body(())?;
        let mut frame = vec![0];
        frame.put_u32(message.encoded_len().try_into()?);
        message.encode(&mut frame)?;
        std::future::poll_fn(|context| self.0.poll_ready(context)).await?;
        let (response, mut request) = self.0.send_request(head, false)?;
        request.send_data(frame.into(), true)?;

        let (head, mut body) = response.await?.into_parts();
        let mut answer = Vec::new();
        while let Some(chunk) = body.data().await.transpose()? {
            body.flow_control().release_capacity(chunk.len())?;
            answer.extend_from_slice(&chunk);
        }
        let outcome = body.trailers().await?.unwrap_or(head.headers);
        ensure!(outcome.get("grpc-status").is_some_and(|status| status == "0"), "{method} failed: {outcome:?}");
        Ok(A::decode(answer.get(PREFIX_BYTES..).context("the answer has no message")?)?)
    }
}
