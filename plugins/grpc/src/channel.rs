//! One check's HTTP/2 connection, and the time that the check has left.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use h2::client::SendRequest;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Runtime};
use tokio::time::{Instant, timeout_at};
use tokio_rustls::TlsConnector;
use uat_plugin_api::Error;

use crate::call::{self, Answer, Call, End};
use crate::server::Server;

const WINDOW: u32 = 4 << 20;
const LARGEST_METADATA: u32 = 1 << 20;
/// A server that gives a call up this close to its deadline has done so because of the deadline.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

/// It connects for its first call. Dropping it hangs up, which cancels what is under way.
pub struct Channel {
    server: Server,
    /// Taken only by `drop`.
    runtime: Option<Runtime>,
    sender: Option<SendRequest<Bytes>>,
    until: Instant,
}

impl Channel {
    pub fn new(server: &Server, timeout: Duration) -> Result<Self, Error> {
        let runtime = Some(Builder::new_current_thread().enable_all().build()?);
        Ok(Self { server: server.clone(), runtime, sender: None, until: Instant::now() + timeout })
    }

    pub fn address(&self) -> &str {
        &self.server.address
    }

    /// Gives all that came, however the call ended.
    pub fn call(&mut self, call: Call) -> Answer {
        let mut answer = Answer::default();
        let Self { server, runtime: Some(runtime), sender, until } = self else { return answer };
        answer.end = runtime.block_on(async {
            let sender = match sender {
                Some(sender) => sender,
                None => match timeout_at(*until, connect(server)).await {
                    Ok(Ok(made)) => sender.insert(made),
                    Ok(Err(error)) => return End::Failed(error),
                    Err(_) => {
                        let message = format!(
                            "cannot connect to {} in time, or it does not speak HTTP/2",
                            server.address
                        );
                        return End::Failed(Error::timeout(message));
                    }
                },
            };
            let own = call.deadline.and_then(|it| Instant::now().checked_add(it));
            let (until, expired) = match own {
                Some(own) if own < *until => (own, End::Deadline),
                _ => (*until, End::OutOfTime),
            };
            let left = until.saturating_duration_since(Instant::now());
            let exchange = call::exchange(sender.clone(), server, call, left, &mut answer);
            let slack = CLOCK_SLACK.min(left / 20);
            match timeout_at(until, exchange).await {
                Ok(end) if end.is_given_up() && Instant::now() + slack >= until => expired,
                Ok(end) => end,
                Err(_) => expired,
            }
        });
        answer
    }
}

impl Drop for Channel {
    /// Does not wait for a name look-up that hangs.
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

async fn connect(server: &Server) -> Result<SendRequest<Bytes>, Error> {
    let address = &server.address;
    let failed = |cause| Error::unavailable(format!("cannot connect to {address}: {cause}"));
    let socket = TcpStream::connect(address).await.map_err(failed)?;
    socket.set_nodelay(true).map_err(failed)?;
    let Some(config) = &server.tls else { return handshake(socket, server).await };
    let name = ServerName::try_from(server.host().to_owned()).map_err(Error::invalid)?;
    let secured = TlsConnector::from(config.clone()).connect(name, socket).await;
    let failed = |cause| Error::unavailable(format!("TLS to {address} failed: {cause}"));
    handshake(secured.map_err(failed)?, server).await
}

/// Waits for the server's settings, since an open port alone does not show that a server is there.
async fn handshake(
    socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    server: &Server,
) -> Result<SendRequest<Bytes>, Error> {
    let address = &server.address;
    let (sender, mut connection) = h2::client::Builder::new()
        .initial_max_send_streams(0)
        .enable_push(false)
        .initial_window_size(WINDOW)
        .initial_connection_window_size(WINDOW)
        .max_header_list_size(LARGEST_METADATA)
        .handshake(socket)
        .await
        .map_err(|cause| Error::unavailable(format!("cannot connect to {address}: {cause}")))?;
    poll_fn(|context| match Pin::new(&mut connection).poll(context) {
        Poll::Ready(Ok(())) => Poll::Ready(Err(server.unanswered(&"it hung up"))),
        Poll::Ready(Err(cause)) => Poll::Ready(Err(server.unanswered(&cause))),
        Poll::Pending if connection.max_concurrent_send_streams() > 0 => Poll::Ready(Ok(())),
        Poll::Pending => Poll::Pending,
    })
    .await?;
    // Its failure shows in the call.
    tokio::spawn(connection);
    Ok(sender)
}
