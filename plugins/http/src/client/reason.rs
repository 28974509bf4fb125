//! Reads a response's reason phrase as it goes by, since ureq does not keep it.

use ureq::Error;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

use super::socket::SharedAttempt;

/// The last link of the chain, so that it sees the bytes after TLS.
#[derive(Debug)]
pub struct KeepReason(pub SharedAttempt);

impl<In: Transport> Connector<In> for KeepReason {
    type Out = Watched<In>;

    fn connect(
        &self,
        _: &ConnectionDetails,
        chained: Option<In>,
    ) -> Result<Option<Self::Out>, Error> {
        Ok(chained.map(|inner| Watched { inner, attempt: self.0.clone() }))
    }
}

#[derive(Debug)]
pub struct Watched<T> {
    inner: T,
    attempt: SharedAttempt,
}

impl<T: Transport> Transport for Watched<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.inner.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let has_more = self.inner.await_input(timeout)?;
        let mut attempt = self.attempt.lock();
        if attempt.reason.is_none() {
            attempt.reason = reason(self.inner.buffers().input());
        }
        Ok(has_more)
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}

/// The phrase of the first whole status line that is not that of an interim response.
fn reason(input: &[u8]) -> Option<String> {
    let lines = input.split_inclusive(|it| *it == b'\n').filter(|it| it.ends_with(b"\n"));
    lines.filter(|it| it.starts_with(b"HTTP/")).find_map(|line| {
        let mut words = line.trim_ascii_end().splitn(3, |it| *it == b' ').skip(1);
        let is_interim = words.next().is_some_and(|it| it.starts_with(b"1") && it != b"101");
        (!is_interim).then(|| String::from_utf8_lossy(words.next().unwrap_or_default()).into())
    })
}
