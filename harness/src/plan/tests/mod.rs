mod checks;
mod counting;
mod finding;
mod labels;
mod properties;

use super::*;

fn codes(plan: &Plan) -> Vec<FaultCode> {
    plan.faults.iter().map(|fault| fault.code).collect()
}

/// The last task of a plan, given the lines under its box, and the plan's faults.
fn task_with(body: &str) -> (Spec, Vec<FaultCode>) {
    let others: String = (1..=4).map(|id| format!("- [ ] {id}. Other\n  Verify: `true`\n")).collect();
    let body: String = body.lines().map(|line| format!("  {line}\n")).collect();
    let plan = parse(&format!("## Todos\n{others}- [ ] 5. Task\n{body}"));
    assert_eq!(plan.items.len(), 5, "{body}");
    (plan.items[4].spec.clone(), codes(&plan))
}
