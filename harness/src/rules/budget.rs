//! Fits rules into a number of bytes, and points to what did not fit.

use super::rule::Rule;

/// A shorter beginning of a rule says less than a pointer to it.
const LEAST_EXCERPT: usize = 300;
const LEFT_OUT: &str = "\n\nThese rules apply too but did not fit. Read them:";
/// Room for the line that counts the rules not even named.
const COUNT_BYTES: usize = 120;

/// The text, and the ids of the rules that it gives or points to. `waiting` more rules apply than are in `rules`.
pub fn fit(heading: &str, rules: &[(String, &Rule)], waiting: usize, budget: usize) -> (String, Vec<u64>) {
    let title = |path: &str| format!("\n\nFrom {path}:\n");
    let whole = heading.len() + rules.iter().map(|(path, rule)| title(path).len() + rule.body.len()).sum::<usize>();
    let for_bodies = match rules.len() {
        _ if whole <= budget && waiting == 0 => budget,
        1 => budget,
        _ => {
            let pointers = rules.iter().map(|(path, _)| path.len() + 3).sum::<usize>();
            budget - LEFT_OUT.len() - COUNT_BYTES - pointers.min(budget / 5)
        }
    };
    let (mut text, mut told, mut left_out) = (heading.to_owned(), Vec::new(), Vec::new());
    for (index, (path, rule)) in rules.iter().enumerate() {
        let (title, mark) = (title(path), format!("\n[Cut here. Read the rest in {path}]"));
        let room = for_bodies.saturating_sub(text.len() + title.len());
        // One long rule leaves half of the room to those after it.
        let share = if index + 1 == rules.len() { room } else { room / 2 }.saturating_sub(mark.len());
        if rule.body.len() <= room {
            text.extend([&title, rule.body.as_str()]);
        } else if share >= LEAST_EXCERPT {
            text.extend([&title, beginning(&rule.body, share), &mark]);
        } else {
            left_out.push((path, rule.id));
            continue;
        }
        told.push(rule.id);
    }
    if !left_out.is_empty() {
        text.push_str(LEFT_OUT);
    }
    for (path, id) in left_out {
        if text.len() + path.len() + 3 + COUNT_BYTES <= budget {
            text.extend(["\n- ", path]);
            told.push(id);
        }
    }
    match rules.len() + waiting - told.len() {
        0 => {}
        more => text
            .push_str(&format!("\n{more} more apply: mcp__omo__rules_explain({{path}}) lists the rules for a file.")),
    }
    (text, told)
}

/// Up to the end of a line, if one is near.
fn beginning(body: &str, limit: usize) -> &str {
    let kept = &body[..body.floor_char_boundary(limit)];
    kept.rfind('\n').filter(|end| *end > limit / 2).map_or(kept, |end| &kept[..end])
}
