use super::gate::Next;
use super::*;
use crate::check::{Outcome, Ran};
use crate::plan;

/// A tree's name, then the name of the part that any `Inputs:` list covers.
struct At(&'static str, &'static str);

impl Fingerprints for At {
    fn of(&self, inputs: &[String]) -> String {
        (if inputs.is_empty() { self.0 } else { self.1 }).to_owned()
    }
}

const PLAN: &str = "## Todos
- [x] 1. One
  Verify: `a`
- [x] 2. Two
  Verify: `b`
- [x] 3. Three
  Blocked by: 2
  Verify: `c`
  Inputs: src/**
";

fn edit(run: &mut Run, text: &str, actor: Actor) {
    run.reconcile(plan::parse(text).items.into_iter().map(|item| (item.spec, item.ticked)).collect(), actor);
}

fn armed() -> Run {
    let mut run = Run::new(
        "p",
        PathBuf::new(),
        Source::Plan { root: PathBuf::new(), path: "p.md".into() },
        Timestamp::UNIX_EPOCH,
    );
    edit(&mut run, PLAN, Actor::User);
    run
}

/// Goes through the gate. Returns the commands that ran, and how it came out.
fn stop(run: &mut Run, tree: At, failing: &str) -> (String, String) {
    let mut ran = String::new();
    loop {
        run.settle(&tree);
        let (command, inputs) = match run.next(&tree) {
            Next::Check { task, command } => (command.to_owned(), task.spec.inputs.clone()),
            Next::Continue(obstacle) => return (ran, obstacle.signature()),
            Next::End(state, _) => return (ran, state.to_string()),
            Next::AskToAccept(tasks) => return (ran, format!("accept {}", tasks[0].spec.id)),
        };
        ran += &command;
        let outcome = if failing.contains(&command) { Outcome::Failed } else { Outcome::Passed };
        let result = Ran { outcome, exit_code: None, output: String::new(), millis: 0 };
        run.evidence.record(&command, result, vec![inputs], &tree, Timestamp::UNIX_EPOCH);
    }
}

#[track_caller]
fn expect(actual: (String, String), ran: &str, outcome: &str) {
    assert_eq!((actual.0.as_str(), actual.1.as_str()), (ran, outcome));
}

fn states(run: &Run) -> String {
    run.tasks.iter().map(|task| format!("{}:{}", task.spec.id, task.state(&run.evidence))).collect::<Vec<_>>().join(" ")
}

#[test]
fn checks_stop_at_the_first_failure_and_run_once_per_tree() {
    let mut run = armed();
    expect(stop(&mut run, At("t1", "s1"), "b"), "ab", "task 2 fails `b`");
    expect(stop(&mut run, At("t1", "s1"), "b"), "", "task 2 fails `b`");
    expect(stop(&mut run, At("t2", "s1"), ""), "bca", "complete");
    let proofs: Vec<_> = run.tasks.iter().filter_map(|task| task.proof(&run.evidence)).collect();
    assert_eq!(proofs, [Proof::Held, Proof::Proven, Proof::Held]);
    expect(stop(&mut run, At("t3", "s1"), ""), "ab", "complete");
}

#[test]
fn passing_on_the_tree_that_failed_proves_nothing() {
    let mut run = armed();
    stop(&mut run, At("t1", "s1"), "a");
    run.resume();
    expect(stop(&mut run, At("t1", "s1"), ""), "abc", "complete");
    assert_eq!(run.tasks[0].proof(&run.evidence), Some(Proof::Held));
}

#[test]
fn rewording_and_renumbering_keep_the_evidence() {
    let mut run = armed();
    stop(&mut run, At("t", "s"), "");
    edit(
        &mut run,
        &PLAN.replace("1. One", "9. First").replace("2. Two", "1. Second").replace("by: 2", "by: 1"),
        Actor::Model,
    );
    assert_eq!((states(&run).as_str(), run.proposals.len()), ("9:verified 1:verified 3:verified", 0));
}

#[test]
fn the_users_change_reopens_the_task_and_its_dependents_only() {
    let mut run = armed();
    stop(&mut run, At("t", "s"), "");
    edit(&mut run, &PLAN.replace("`b`", "`d`"), Actor::User);
    assert_eq!(states(&run), "1:verified 2:unverified 3:unverified");
    edit(&mut run, &PLAN.replace("`b`", "`d`").replace("[x] 1", "[ ] 1"), Actor::Model);
    expect(stop(&mut run, At("t", "s"), ""), "d", "task 1 is open");
}

#[test]
fn the_model_cannot_ask_less_even_if_the_user_edits_the_plan_later() {
    let weakenings = [("`b`", "`true`"), ("- [x] 2. Two\n  Verify: `b`\n", ""), ("`b`", "`b`\n  Inputs: LICENSE")];
    for (old, new) in weakenings {
        let mut run = armed();
        let weakened = PLAN.replace("  Blocked by: 2\n", "").replace(old, new);
        edit(&mut run, &weakened, Actor::Model);
        edit(&mut run, &weakened.replace("One", "First"), Actor::User);
        assert_eq!(run.proposals.len(), 1, "{new}");
        assert_eq!(stop(&mut run, At("t", "s"), "b").1, "task 2 fails `b`");
    }
}

#[test]
fn a_task_that_the_model_adds_must_be_proven() {
    let mut run = armed();
    edit(&mut run, &format!("{PLAN}- [x] 4. Four\n  Verify: `d`\n"), Actor::Model);
    expect(stop(&mut run, At("t", "s"), ""), "abcd", "accept 4");
}

#[test]
fn every_loop_ends() {
    let (mut run, limits) = (armed(), Settings::default().caps);
    let stalled: Vec<_> = (0..3).map(|_| run.count_stop("x", "t", &limits).map(|(state, _)| state)).collect();
    assert_eq!(stalled, [None, None, Some(State::Stalled)]);
    for (ultrawork, cap) in [(false, 100), (true, 500)] {
        run.resume();
        run.ultrawork = ultrawork;
        assert_eq!((0..).position(|tree| run.count_stop("x", &format!("{tree}"), &limits).is_some()), Some(cap));
    }
}

#[test]
fn a_rejection_stands_on_its_tree_and_three_rounds_end_the_run() {
    let mut run = armed();
    for (tree, state) in [("t1", State::Active), ("t2", State::Active), ("t3", State::NeedsDecision)] {
        run.record_review(ORACLE, "off by one\n**VERDICT: REJECT**", tree.to_owned(), 3);
        run.record_review(ORACLE, "VERDICT: APPROVE", tree.to_owned(), 3);
        assert_eq!(run.state, state);
        assert_eq!(stop(&mut run, At(tree, "s"), "").1, "omo-oracle rejects the work");
    }
    assert_eq!(Verdict::read("VERDICT: APPROVE or REJECT"), Verdict::Inconclusive);
}

#[test]
fn a_brief_gives_its_stories_and_not_its_constraints() {
    let goals = brief::goals(
        "\u{feff}# T\r\n- x\r\n### Stories\r\n1. Store\r\n   - months\r\n2. [ ] Print\r\n### Constraints\r\n- Old",
    )
    .unwrap();
    assert_eq!(goals.iter().map(|goal| goal.title.as_str()).collect::<Vec<_>>(), ["Store", "Print"]);
    assert_eq!(goals[0].objective.as_deref(), Some("Store\n   - months"));
}
