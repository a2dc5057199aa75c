//! UserPromptSubmit.

use omo_harness::prompt::ultrawork::{self, Switch};

use super::wire::Reply;

const DIRECTIVE: &str = "<ultrawork-mode>
The user asked for ultrawork: finish the task completely, and prove it.
1. Write a test that fails for the right reason before you change the code.
2. Make it pass, then cover at least three realistic scenarios: the usual case, an edge, and what could regress.
3. Try the result on the real surface (the command, the page, the API) as its user would.
4. Report what you ran and saw, and what you could not run.
</ultrawork-mode>";

pub fn respond(prompt: &str) -> Reply {
    match ultrawork::requested(prompt) {
        Some(Switch::On) => {
            Reply { context: vec![DIRECTIVE.to_owned()], messages: vec!["omo: ultrawork is on".to_owned()] }
        }
        Some(Switch::Off) | None => Reply::default(),
    }
}
