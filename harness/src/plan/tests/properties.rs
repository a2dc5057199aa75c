use fastrand::Rng;

use super::*;

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

/// Tasks that depend only on earlier ones.
fn some_specs(rng: &mut Rng) -> Vec<Spec> {
    let spec = |number: usize| Spec {
        id: number.to_string(),
        title: pick(rng, &["Quote names", "見出しを直す", "Добавить `a|b`", "إصلاح"]).to_owned(),
        checks: vec![pick(rng, &["cargo test a_b", "ls *.md | grep -q 'é'", "[ -f x ]"]).to_owned()],
        blocked_by: (1..number).filter(|_| rng.bool()).map(|id| id.to_string()).collect(),
        tier: [None, Some(Tier::Docs), Some(Tier::Release)][rng.usize(..3)],
        manual_qa: rng.bool(),
        ..Spec::default()
    };
    (1..=5).map(spec).collect()
}

fn spell(specs: &[Spec], rng: &mut Rng) -> String {
    let mut lines =
        vec![pick(rng, &["## Todos", "##  TODOs ##", "##todos", "## **To-dos**:", "Todos\n---"]).to_owned()];
    for Spec { id, title, checks, blocked_by, tier, manual_qa, .. } in specs {
        let space = pick(rng, &[" ", "  ", "\t", "\u{a0}", "\u{3000}"]);
        let (bullet, mark) = (pick(rng, &["-", "*", "+"]), pick(rng, &["[ ]", "[]", "[x]", "[X]", "[\u{a0}]"]));
        let id = pick(rng, &["@.", "@)", "@:", "**@.**", "**@**:"]).replace('@', id);
        lines.push(format!("{bullet}{}{mark}{space}{id}{space}{title}", pick(rng, &["", space])));
        let indent = pick(rng, &["", "  ", "      ", "\t", "\u{a0}\u{a0}", "\u{3000}"]);
        let start = format!("{indent}{}", pick(rng, &["", "- ", "* "]));
        let mut fields = vec![
            (pick(rng, &["Verify", "CHECK", "Acceptance criteria (agent-executable)"]), format!("`{}`", checks[0])),
            (pick(rng, &["Blocked by", "depends on"]), blocked_by.join(pick(rng, &[", ", " and ", " "]))),
            ("Tier", tier.map_or("none".to_owned(), |tier| tier.to_string())),
            (pick(rng, &["QA", "qa scenarios"]), if *manual_qa { "look at it" } else { "n/a" }.to_owned()),
        ];
        rng.shuffle(&mut fields);
        let label = pick(rng, &["@:", "**@:**", "**@**:", "@ :", "@："]);
        let fields: Vec<_> = fields.iter().map(|(name, value)| label.replace('@', name) + space + value).collect();
        lines.push(format!(
            "{start}{}",
            fields.join(pick(rng, &[" | ", &format!("\n{start}"), &format!("\n\n{start}")]))
        ));
        lines.push(
            pick(rng, &["", "### Wave", "\n```\n- [ ] 1. a\n```", "<!--\n- [ ] 1. a\n-->", "\nProse."]).to_owned(),
        );
    }
    let text = lines.join("\n").replace('\n', pick(rng, &["\n", "\r\n", "  \n", "\r"]));
    format!("{}{text}", pick(rng, &["", "\u{feff}"]))
}

fn garbage(rng: &mut Rng) -> String {
    let pieces = "\n|\n|\n  |\r|\t| |- [ ] |- [x]|[|]|1. |F1|2|T|## Todos|#|```|~~~|`|`a`|<!--|-->|<a>|>|**|(|)|:|,|-|---|\
                  Verify: |Blocked by: |Inputs: |QA:|Timeout: |(depends_on:|{|\\|é|［|］|\u{a0}|\u{feff}|\0|\u{b}|\u{85}|\u{2028}";
    let pieces: Vec<_> = pieces.split('|').chain(["|"]).collect();
    (0..rng.usize(..60)).map(|_| pick(rng, &pieces)).collect()
}

#[test]
fn respelled_plans_give_the_same_tasks() {
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let specs = some_specs(rng);
        let text = spell(&specs, rng);
        let plan = parse(&text);
        assert_eq!(plan.faults, [], "seed {seed}: {text:?}");
        let read: Vec<_> = plan.items.into_iter().map(|item| Spec { details: String::new(), ..item.spec }).collect();
        assert_eq!(read, specs, "seed {seed}: {text:?}");
    }
}

#[test]
fn ticking_changes_only_the_marks() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let text = spell(&some_specs(rng), rng);
        let plan = parse(&text);
        let chosen: Vec<_> = (0..3).map(|_| &plan.items[rng.usize(..5)]).collect();
        let ticked = tick(&text, &chosen);
        for (before, after) in plan.items.iter().zip(parse(&ticked).items) {
            assert_eq!((&after.spec, after.ticked), (&before.spec, before.ticked || chosen.contains(&before)));
        }
        let unmarked =
            |text: &str| ["[ ]", "[\u{a0}]", "[x]"].iter().fold(text.to_owned(), |text, mark| text.replace(mark, "[]"));
        assert_eq!(unmarked(&ticked), unmarked(&text), "seed {seed}");
        assert_eq!(tick("é", &chosen), "é");
    }
}

#[test]
fn garbage_gives_tasks_or_faults() {
    for seed in 0..20_000 {
        let text = garbage(&mut Rng::with_seed(seed));
        let plan = std::panic::catch_unwind(|| parse(&text)).unwrap_or_else(|_| panic!("seed {seed}: {text:?}"));
        assert!(plan.faults.is_sorted_by_key(|fault| fault.line));
        assert_eq!(plan.items.is_empty(), codes(&plan).contains(&FaultCode::NoTasks));
        let ticked = parse(&tick(&text, &plan.items.iter().collect::<Vec<_>>()));
        assert!(ticked.items.iter().all(|item| item.ticked), "seed {seed}: {text:?}");
    }
}

#[test]
fn order_puts_dependencies_first_and_loses_no_task() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let mut specs = some_specs(rng);
        specs[0].blocked_by.push("unknown".to_owned());
        let order_of = |specs: &[Spec]| order(&specs.iter().collect::<Vec<_>>());
        assert_eq!(order_of(&specs), [0, 1, 2, 3, 4]);
        rng.shuffle(&mut specs);
        let sorted = order_of(&specs);
        for (done, at) in sorted.iter().enumerate() {
            assert!(sorted[done..].iter().all(|later| !specs[*at].blocked_by.contains(&specs[*later].id)));
        }
        specs[1].blocked_by = specs.iter().map(|spec| spec.id.clone()).collect();
        let mut all = order_of(&specs);
        all.sort_unstable();
        assert_eq!(all, [0, 1, 2, 3, 4]);
    }
}

/// Nothing is timed: work that grew with the square of the size would never end.
#[test]
fn plans_of_the_largest_size_are_read() {
    for (start, filler) in [
        ("", "  Some words about the work, at the length of a usual line.\n"),
        ("  Verify: `a`", " and `cargo test some_long_name`"),
    ] {
        let start = format!("- [ ] 1. a\n  Verify: `a`\n{start}");
        let text = start.clone() + &filler.repeat((MAX_BYTES as usize - start.len()) / filler.len());
        let plan = parse(&text);
        assert_eq!((plan.items.len(), plan.faults), (1, Vec::new()));
    }
}

#[test]
fn a_box_before_a_parenthesis_is_still_a_task_once_ticked() {
    let text = "- [ ](optional) Add docs\n  Verify: `true`\n";
    let plan = parse(text);
    let ticked = parse(&tick(text, &[&plan.items[0]]));
    assert_eq!((&ticked.items[0].spec, ticked.items[0].ticked), (&plan.items[0].spec, true));
}
