//! Whether Codex would accept what a SessionStart hook did.

use std::time::Duration;

use omo_harness::text;
use omo_host::process::{Exit, Output};
use serde::Deserialize;

const SLOW: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[expect(dead_code, reason = "only the form is checked")]
struct Answer {
    r#continue: Option<bool>,
    stop_reason: Option<String>,
    system_message: Option<String>,
    suppress_output: Option<bool>,
    hook_specific_output: Option<Specific>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[expect(dead_code, reason = "only the form is checked")]
struct Specific {
    hook_event_name: String,
    additional_context: Option<String>,
}

pub fn of(output: &Output, took: Duration, is_async: bool) -> Result<String, String> {
    let (printed, seconds) = (output.stdout_text(), took.as_secs_f64());
    if output.exit == Exit::TimedOut {
        return Err(format!("is slow: it was stopped after {seconds:.0} s"));
    }
    if !output.succeeded() {
        return Err(format!("fails: {}", text::line(&output.complaint(), 300)));
    }
    // Anything else is plain text for the model.
    if printed.starts_with(['{', '['])
        && let Err(error) = serde_json::from_str::<Answer>(&printed)
    {
        return Err(format!("prints JSON that Codex rejects: {}", text::line(&error.to_string(), 300)));
    }
    if took > SLOW && !is_async {
        return Err(format!("is slow: the first prompt waits {seconds:.1} s for it"));
    }
    Ok(format!("took {seconds:.2} s"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_is_slow_only_if_the_prompt_waits_for_it() {
        let output = Output { exit: Exit::Finished(Default::default()), stdout: Vec::new(), stderr: Vec::new() };
        let verdict = |seconds, is_async| of(&output, Duration::from_secs(seconds), is_async);
        assert!(verdict(1, false).is_ok() && verdict(6, true).is_ok());
        assert!(verdict(6, false).unwrap_err().contains("6.0 s"));
    }
}
