//! Fetches a pinned archive, hashing it as it arrives.

use std::error::Error;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use reqwest::Url;
use reqwest::blocking::Client;
use sha2::{Digest, Sha256};

use super::Pin;
use super::settings::{self, TIMEOUT};
use super::source::without_addresses;
use crate::fault::{Fault, Reason};
use crate::progress::Progress;

pub(super) struct Download<'a> {
    pub pin: &'a Pin,
    pub address: Url,
    pub silence: Duration,
}

impl Download<'_> {
    pub fn save(&self, destination: &Path, progress: &dyn Progress) -> Result<(), Fault> {
        let mut file = fs_err::File::create(destination)?;
        // The blocking client's timeout applies to each read, so a slow download that keeps moving survives.
        let client = Client::builder().user_agent(concat!("omo/", env!("CARGO_PKG_VERSION"))).timeout(self.silence);
        let mut response = client
            .build()
            .and_then(|client| client.get(self.address.clone()).send())
            .map_err(|error| self.broken(error.without_url().into()))?;
        if !response.status().is_success() {
            return Err(self.fault(Reason::DownloadFailed, &format!("the answer was HTTP {}", response.status())));
        }

        let total = response.content_length();
        let (mut hasher, mut done, mut buffer) = (Sha256::new(), 0, vec![0; 64 * 1024]);
        self.check_size(total.unwrap_or(0))?;
        loop {
            progress.download(done, total);
            let length = response.read(&mut buffer).map_err(|error| {
                self.broken(anyhow::Error::new(error).context(format!("it broke off after {done} bytes")))
            })?;
            if length == 0 {
                break;
            }
            done += length as u64;
            self.check_size(done)?;
            hasher.update(&buffer[..length]);
            file.write_all(&buffer[..length])?;
        }

        let (actual, expected) = (hex::encode(hasher.finalize()), &self.pin.sha256);
        if actual != *expected {
            return Err(self.fault(Reason::Sha256Mismatch, &format!("its SHA-256 is {actual}, not {expected}")));
        }
        Ok(())
    }

    fn check_size(&self, bytes: u64) -> Result<(), Fault> {
        let limit = self.pin.limits.packed_bytes;
        if bytes > limit {
            return Err(self.fault(Reason::TooLarge, &format!("it is over the limit of {limit} bytes")));
        }
        Ok(())
    }

    fn broken(&self, error: anyhow::Error) -> Fault {
        if error.chain().any(is_timeout) {
            let cause = format!("nothing arrived for {} s ({TIMEOUT} sets the wait)", self.silence.as_secs());
            self.fault(Reason::DownloadStalled, &cause)
        } else {
            self.fault(Reason::DownloadFailed, &without_addresses(&format!("{error:#}")))
        }
    }

    /// Names only the server, since a private registry's address can hold a secret in any other part.
    fn fault(&self, reason: Reason, cause: &str) -> Fault {
        let server = self.address.origin().ascii_serialization();
        let proxy = self.proxy_variable().map(|name| format!(" with {name} set")).unwrap_or_default();
        Fault::new(reason, format!("cannot download {} from {server}{proxy}: {cause}", self.pin.archive))
    }

    fn proxy_variable(&self) -> Option<String> {
        let names = [self.address.scheme(), "all"].map(|scheme| format!("{scheme}_proxy"));
        names.into_iter().flat_map(|name| [name.to_uppercase(), name]).find(|name| settings::variable(name).is_some())
    }
}

fn is_timeout(error: &(dyn Error + 'static)) -> bool {
    // An I/O error leaves the error that it wraps out of the chain of causes.
    let wrapped = error.downcast_ref::<std::io::Error>().and_then(|error| error.get_ref()?.downcast_ref());
    wrapped.or(error.downcast_ref()).is_some_and(reqwest::Error::is_timeout)
}
