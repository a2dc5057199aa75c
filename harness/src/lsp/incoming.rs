//! A server's messages. A result can be megabytes long, so it stays text until its asker reads it as the type it needs.

use std::sync::LazyLock;

use lsp_server::{Notification, Request, RequestId, ResponseError};
use regex::bytes::{Captures, Regex};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub enum Incoming {
    Request(Request),
    Notification(Notification),
    /// With no id, the server could not make out a request.
    Reply(Option<RequestId>, Reply),
}

pub type Reply = Result<Answer, ResponseError>;

/// A whole message that holds a result.
pub struct Answer(Vec<u8>);

impl Incoming {
    pub fn parse(body: Vec<u8>) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Envelope {
            id: Option<RequestId>,
            method: Option<String>,
            #[serde(default)]
            params: Value,
            error: Option<ResponseError>,
        }
        let body = without_half_characters(body);
        let Envelope { id, method, params, error } = serde_json::from_slice(&body)?;
        Ok(match (id, method) {
            (Some(id), Some(method)) => Self::Request(Request { id, method, params }),
            (None, Some(method)) => Self::Notification(Notification { method, params }),
            (id, None) => Self::Reply(id, error.map_or(Ok(Answer(body)), Err)),
        })
    }
}

impl Answer {
    /// `None` for a null result.
    pub fn read<T: DeserializeOwned>(&self) -> serde_json::Result<Option<T>> {
        #[derive(Deserialize)]
        struct Envelope<T> {
            result: Option<T>,
        }
        serde_json::from_slice(&self.0).map(|Envelope { result }| result)
    }

    /// A result that may be nothing, one item or a list.
    pub fn list<T: DeserializeOwned>(&self) -> serde_json::Result<Vec<T>> {
        let one = |error| self.read().map(Vec::from_iter).map_err(|_| error);
        self.read().map(Option::unwrap_or_default).or_else(one)
    }
}

/// A server that counts in UTF-16 may shorten a name in the middle of a character. JSON allows that, and Rust does not.
fn without_half_characters(body: Vec<u8>) -> Vec<u8> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)").expect("a test uses the pattern")
    });
    if memchr::memmem::find(&body, br"\u").is_none() {
        return body;
    }
    let whole = |found: &Captures| found.get(1).map_or(&found[0], |_| br"\ufffd").to_vec();
    ESCAPES.replace_all(&body, whole).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(body: &str) -> (Option<RequestId>, Reply) {
        let Incoming::Reply(id, reply) = Incoming::parse(body.into()).unwrap() else { panic!("not a reply: {body}") };
        (id, reply)
    }

    #[test]
    fn a_result_is_nothing_one_item_or_a_list() {
        let list = |result: &str| reply(&format!(r#"{{"id": 1, "result": {result}}}"#)).1.unwrap().list::<u8>().ok();
        assert_eq!(["null", "7", "[7, 8]", "[true]"].map(list), [Some(vec![]), Some(vec![7]), Some(vec![7, 8]), None]);
    }

    #[test]
    fn an_error_may_name_no_request() {
        let (id, reply) = reply(r#"{"id": null, "error": {"code": -32700, "message": "unreadable"}}"#);
        assert_eq!((id, reply.err().unwrap().code), (None, -32700));
    }

    #[test]
    fn only_half_characters_are_replaced() {
        let answer = reply(r#"{"id": 1, "result": "\ud83d\ude00 \\ud83d \uD83D... \ude00 \u00e9"}"#).1.unwrap();
        assert_eq!(answer.read::<String>().unwrap().unwrap(), "😀 \\ud83d \u{fffd}... \u{fffd} é");
    }
}
