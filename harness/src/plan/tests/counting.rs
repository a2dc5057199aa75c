use strum::IntoEnumIterator;

use super::FaultCode::*;
use super::*;

/// Each task as `id title`, with `x` in front if ticked.
fn tasks(text: &str) -> Vec<String> {
    let shown = |Item { spec, ticked, .. }| format!("{}{} {}", if ticked { "x " } else { "" }, spec.id, spec.title);
    parse(text).items.into_iter().map(shown).collect()
}

fn lines_with(code: FaultCode, text: &str) -> Vec<usize> {
    parse(text).faults.iter().filter(|fault| fault.code == code).map(|fault| fault.line).collect()
}

#[test]
fn ids_and_marks_are_read_as_people_write_them() {
    for (line, task) in [
        ("- [X] 12) Title", "x 12 Title"),
        ("+[]T1: Title", "T1 Title"),
        ("* [ x ] **f2.** Title", "x F2 Title"),
        ("- [ ] **3. Title** too", "3 Title too"),
        ("- [ ] 3. **Title**", "3 Title"),
        ("- [~] Task 4 - Title", "4 Title"),
        ("- [ ] 1.2 Title", "1.2 Title"),
        ("- [ ] 1. 3 new rows in `**/*.rs`", "1 3 new rows in `**/*.rs`"),
        ("-\u{a0}[\u{3000}]\t１．見出し", "1 見出し"),
        ("- [✓] ٣. عنوان", "x ٣ عنوان"),
        ("7. [ ] Title", "7 Title"),
        ("   - [ ] 1. Title", "1 Title"),
        ("<details>\n- [ ] 1. Title\n</details>", "1 Title"),
    ] {
        assert_eq!(tasks(&format!("## Todos\n{line}")), [task], "{line}");
    }
}

#[test]
fn with_no_task_section_every_box_counts_by_position() {
    let text =
        "# Todos\n- [x] Trim\n* [ ] 3 more\n-[] 10:30 call\n  - [ ] Nested\n- [x](a link)\n## Later\n- [ ] T9: Own";
    assert_eq!(tasks(text), ["x 1 Trim", "2 3 more", "3 10:30 call", "T9 Own"]);
    assert_eq!(lines_with(UncountedBox, text), [5]);
}

#[test]
fn a_box_that_does_not_count_is_a_fault_unless_it_is_code_or_comment() {
    let text = "\
- [ ] 9. Outside
## Todos
### Wave 1
- [ ] 1. Counted
  - [ ] 8. Nested
- [ ] No id
[ ] 7. No bullet
> - [ ] 6. Quoted
### [ ] 5. Heading
| a | [ ] |
- 4. [ ] Late
☐ 3. Drawn
Write `- [ ] 1. a` or `[ ]`, and see [x](y).
```
- [ ] 1. Fenced
```
<!--
- [ ] 1. Hidden
-->
- [ ] 2. Counted <!-- aside -->
## Notes
- [ ] 3. Outside
";
    assert_eq!(tasks(text), ["1 Counted", "2 Counted"]);
    assert_eq!(lines_with(UncountedBox, text), [1, 5, 6, 7, 8, 9, 10, 11, 12, 22]);
}

#[test]
fn what_is_never_closed_is_named() {
    assert_eq!(lines_with(Unclosed, "- [ ] a\n```\n- [ ] b\n"), [2]);
    assert_eq!(lines_with(Unclosed, "- [ ] a\n<!--\n- [ ] b\n"), [2]);
}

#[test]
fn a_check_under_no_task_is_a_fault() {
    let text = "## Todos\n- [ ] 1. a\n  Verify: `a`\n\nSome prose.\n\nVerify: `b`\n";
    assert_eq!(parse(text).items[0].spec.checks, ["a"]);
    assert_eq!(lines_with(UnclearCheck, text), [7]);
}

#[test]
fn all_faults_come_at_once_by_line() {
    let plan = parse(
        "## Todos\n- [ ] 1. a (depends_on: 2)\n- [ ] 2. b\n  Blocked by: 1, 7\n  Tier: huge\n  Verify: `a`\n\
         - [ ] 2. c\n  QA: look\n- [ ] 3. d (depends_on: 3)\n  Verify: `a`\n- [ ] 4. e (depends_on: 1)\n  Verify: `a`",
    );
    let found: Vec<_> = plan.faults.iter().map(|fault| (fault.line, fault.code, fault.is_fatal())).collect();
    let fatal = [(2, Cycle), (4, UnknownDependency), (5, BadValue), (7, DuplicateId), (9, Cycle)];
    assert_eq!(found[0], (2, NoCheck, false));
    assert_eq!(found[1..], fatal.map(|(line, code)| (line, code, true)));
    assert!(plan.faults[1].to_string().starts_with("line 2: these tasks wait for each other: 1 -> 2 -> 1; "));
}

#[test]
fn manual_tasks_need_no_check_but_the_plan_needs_one() {
    let manual = "## Todos\n- [ ] 1. a\n  QA: look\n## Final verification wave\n- [ ] F1. b\n";
    assert_eq!(codes(&parse(manual)), [NoCheck]);
    let plan = parse(&format!("{manual}- [ ] F2. c | Verify: `c`"));
    assert_eq!(plan.faults, []);
    assert_eq!(plan.items.iter().map(|item| item.spec.manual_qa).collect::<Vec<_>>(), [true, true, false]);
    assert!(plan.items.iter().all(|item| item.spec.blocked_by.is_empty()));
}

#[test]
fn limits_are_fatal() {
    assert_eq!(codes(&parse("")), [NoTasks]);
    assert_eq!(parse(&"- [ ] a\n".repeat(MAX_TASKS)).items.len(), MAX_TASKS);
    assert_eq!(lines_with(TooLarge, &"- [ ] a\n".repeat(MAX_TASKS + 1)), [MAX_TASKS + 1]);
    assert_eq!(codes(&parse(&" ".repeat(MAX_BYTES as usize + 1))), [TooLarge]);
}

#[test]
fn the_template_has_no_fault_whatever_its_title() {
    for title in ["", "CSV export", "a\n- [ ] b\n```", "<!-- a", "[ ] a", "Todos"] {
        let plan = parse(&template(title));
        assert_eq!((plan.items.len(), &plan.faults[..]), (4, &[][..]), "{title}");
    }
}

#[test]
fn the_manual_explains_every_fault_and_its_example_has_none() {
    let page = include_str!("../../../../docs/plans.md");
    assert_eq!(FaultCode::iter().find(|code| !page.contains(&format!("| `{code}` |"))), None);
    assert_eq!(parse(page.split("```").nth(1).unwrap()).faults, []);
}
