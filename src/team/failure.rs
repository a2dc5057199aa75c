//! Whether a failed turn is worth waiting out. `codex exec` gives no error code, so its words decide.

use omo_harness::team::Outcome;
use omo_harness::text;

const BARRED: [&str; 10] = [
    "usage limit",
    "quota",
    "out of credits",
    "spend cap",
    "upgrade to plus",
    "401 unauthorized",
    "402 payment required",
    "log in",
    "sign in",
    "missing environment variable",
];
const RATE_LIMITED: [&str; 9] = [
    "status 429",
    "too many requests",
    "rate limit",
    "rate limited",
    "overloaded",
    "at capacity",
    "capacity unavailable",
    "capacity is unavailable",
    "high demand",
];

pub fn outcome(message: &str) -> Outcome {
    // Whole words only: request ids hold digits, and Azure's rate limit links to a page named `quotaincrease`.
    let words = format!(" {} ", text::line(&message.replace(|it: char| !it.is_alphanumeric(), " "), 4096));
    let words = words.to_lowercase();
    let says = |signs: &[&str]| signs.iter().any(|sign| words.contains(&format!(" {sign} ")));
    let message = text::line(message, 400);
    if says(&BARRED) {
        Outcome::Barred(message)
    } else if says(&RATE_LIMITED) {
        Outcome::RateLimited(message)
    } else {
        Outcome::Failed(message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_that_cannot_work_is_barred() {
        for message in [
            "You’ve hit your usage limit. Try again later.",
            "Quota exceeded. Check your plan and billing details.",
            "Your workspace is out of credits. Add credits to continue.",
            "You hit your spend cap set in your workspace. Increase your spend cap to continue.",
            "To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.",
            "Missing environment variable: `AZURE_OPENAI_API_KEY`.",
            "unexpected status 401 Unauthorized: bad key",
            "unexpected status 429 Too Many Requests: insufficient_quota",
        ] {
            assert!(matches!(outcome(message), Outcome::Barred(_)), "{message}");
        }
    }

    #[test]
    fn a_busy_service_is_waited_out() {
        for message in [
            "exceeded retry limit, last status: 429 Too Many Requests",
            "stream disconnected before completion: rate_limit_exceeded",
            "rate limit exceeded: Please retry after 8 seconds. Please go here: https://aka.ms/oai/quotaincrease",
            "Selected model is at capacity. Please try a different model.",
            "Flex capacity unavailable.",
            "Policy-restricted capacity is unavailable. Please try again later.",
            "We’re currently experiencing high demand, which may cause temporary errors.",
        ] {
            assert!(matches!(outcome(message), Outcome::RateLimited(_)), "{message}");
        }
    }

    #[test]
    fn a_sign_inside_another_word_or_an_id_counts_for_nothing() {
        for message in [
            "unexpected status 404 Not Found: no such model, url: http://127.0.0.1:34291/v1, request id: req_a429f",
            "the model catalog in use is invalid",
        ] {
            assert!(matches!(outcome(message), Outcome::Failed(_)), "{message}");
        }
    }
}
