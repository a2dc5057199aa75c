//! Telling the sandbox's refusal of the network from a fault in the work.

use std::sync::LazyLock;

use regex::Regex;

use super::any_of;

/// How many lines after a mention of the network a bare denial is still about it.
const NEAR: usize = 6;

static REFUSED: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"\b(listen|connect|bind|send|query\w+) EPERM\b|\bgetaddrinfo (EAI_AGAIN|ENOTFOUND|EPERM)\b",
        r"(?i)temporary failure in name resolution|could not resolve (host|proxy)|failed to lookup address",
        r"nodename nor servname provided|java\.net\.UnknownHostException: |Network is unreachable",
        // curl, also inside git, hides the cause; but a connection that the sandbox refuses fails at once.
        r"Failed to connect to \S+ port \d+ after \d ms: Could(n't| not) connect to server",
    ])
});
static DENIED: LazyLock<Regex> = LazyLock::new(|| any_of(&["[Oo]peration not permitted"]));
static NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[r"(?i)socket|\b(sock|bind|listen(er)?|connect(ion)?|urlopen|dial|tcp|udp)\b|Tcp[LS]|/dev/tcp/"])
});
static NOT_NETWORK: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[r#"not permitted(: ['"]|, \w+ ')"#, r"\b(chown|chmod|kill|mount|rm|ln|mv|cp|ptrace|setuid|unshare)\b"])
});
/// Rust names no call. Linux denies files with other codes, so there this one is left for sockets.
static RUST_DENIED: LazyLock<Regex> = LazyLock::new(|| any_of(&[r"Os \{ code: 1, |\(os error 1\)"]));
/// A test's name, its source, what it expected, or a warning that the program got past.
static ONLY_MENTIONED: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        r"^ *(ok \d|not ok \d|# Subtest|✔|✓|✖|test .* \.\.\. |>? *\d+ +\|)|\bPASSED\b",
        r#"^[> ]*(assert|raise|throw|expect)\b|(?i)^[ -]*(expected|right):|^(npm )?warn(ing)?\b"#,
    ])
});
static RETRY: LazyLock<Regex> = LazyLock::new(|| any_of(&["^WARNING: Retrying "]));
static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[r"^(E)? *(\w+\.)*Assertion(Failed)?Error\b|^E +assert |^assertion (`.*` )?failed|\bERR_ASSERTION\b"])
});

#[derive(Default)]
pub struct Refusal {
    first: Option<String>,
    network_is_near: usize,
    assertion_failed: bool,
}

impl Refusal {
    pub fn read(&mut self, line: &str) {
        self.network_is_near = if NETWORK.is_match(line) { NEAR } else { self.network_is_near.saturating_sub(1) };
        let about_network = || self.network_is_near > 0 || (cfg!(target_os = "linux") && RUST_DENIED.is_match(line));
        let refused =
            REFUSED.is_match(line) || (DENIED.is_match(line) && !NOT_NETWORK.is_match(line) && about_network());
        if ASSERTION.is_match(line) {
            self.assertion_failed = true;
        } else if refused && self.first.is_none() && (!ONLY_MENTIONED.is_match(line) || RETRY.is_match(line)) {
            self.first = Some(line.to_owned());
        }
    }

    /// The line that shows the refusal. A failed assertion comes first, because the model can still work on that.
    pub fn line(&self) -> Option<&str> {
        self.first.as_deref().filter(|_| !self.assertion_failed)
    }
}
