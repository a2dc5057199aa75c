//! A run's evidence: aligned plain text for a terminal, and Markdown for a pull request.

use unicode_width::UnicodeWidthStr;

use crate::run::team::Team;
use crate::run::{Run, State, Task, TaskState, Verdict};
use crate::team::status::TeamStatus;
use crate::text;

const MAX_ROWS: usize = 60;
const LEGEND: &str = "proven: seen failing, now passing. held: passing, never seen failing. attested: an artifact that omo cannot judge.";

/// One piece of evidence, or the lack of it.
struct Row {
    standing: String,
    /// A command or a path.
    subject: String,
    note: String,
}

pub fn path(run: &Run) -> String {
    format!(".omo/reports/{}.md", text::slug(&run.name, 80))
}

pub fn plain(run: &Run) -> String {
    let headline = match run.state {
        State::Complete => "ORCHESTRATION COMPLETE".to_owned(),
        state => state.to_string(),
    };
    let mut lines = vec![format!("{headline}: {} ({})", text::line(&run.name, 80), tally(run))];
    if run.state != State::Complete && !run.reason.is_empty() {
        lines.extend(run.reason.lines().map(|line| format!("  {}", text::line(line, 1000))));
    }
    let width = run.tasks.iter().map(|task| short_id(task).width()).max().unwrap_or_default();
    for task in run.tasks.iter().take(MAX_ROWS) {
        let id = short_id(task);
        let padding = " ".repeat(width - id.width());
        lines.push(format!(
            "  {id}{padding}  {:<10}  {}",
            task.state(&run.evidence),
            text::line(&task.spec.title, 100)
        ));
        for Row { standing, subject, note } in rows(run, task) {
            let line =
                format!("  {:width$}    {standing:<8}  {}  {}", "", text::line(&subject, 100), text::line(&note, 100));
            lines.push(line.trim_end().to_owned());
        }
        lines.extend(job_lines(run, task).iter().map(|line| format!("  {:width$}    {line}", "")));
    }
    if let Some(more @ 1..) = run.tasks.len().checked_sub(MAX_ROWS) {
        lines.push(format!("  and {more} more tasks"));
    }
    lines.extend(remarks(run).iter().map(|remark| text::line(remark, 1000)));
    match run.as_team() {
        Some(team) => lines.extend(team_lines(run, team)),
        None => lines.extend((run.state == State::Complete).then(|| format!("Report: {}", path(run)))),
    }
    lines.join("\n")
}

/// A mission's line may be a question, so its answer is shown.
fn job_lines(run: &Run, task: &Task) -> Vec<String> {
    let (job, attempts) = (&task.job, text::counted(task.attempts as usize, "attempt", "attempts"));
    if job.is_unused() || task.attempts == 0 {
        return Vec::new();
    }
    let mut lines = vec![format!("used      {} tokens, {:.1} s, {attempts}", job.tokens, job.millis as f64 / 1000.0)];
    lines.extend((!task.claimed).then(|| format!("unmerged  {}", job.branch)));
    if run.as_team().is_some_and(Team::is_mission) {
        lines.extend(job.answer.lines().take(20).map(|line| format!("said      {}", text::line(line, 300))));
    }
    lines
}

fn team_lines(run: &Run, team: &Team) -> Vec<String> {
    let budget = team.terms.token_budget.map(|budget| format!(" of {budget}")).unwrap_or_default();
    let mut lines = vec![format!("Tokens: {}{budget}", team.tokens)];
    if run.state == State::Active {
        lines.extend(TeamStatus::of(team, run.state).workers.into_iter().map(|worker| {
            let task = worker.task.map(|task| format!(", task {}", text::line(&task, 40))).unwrap_or_default();
            format!("  {}: {}{task}", worker.name, worker.state)
        }));
    }
    let take =
        if run.is_all_merged() { format!("; to take it, run: git merge {}", team.branch) } else { String::new() };
    lines.push(format!("Branch: {}{take}", team.branch));
    let is_waiting = run.state.is_open() && run.state != State::Active;
    lines.extend(is_waiting.then(|| format!("It is not complete; {}", super::wording::resume_team(run))));
    lines
}

pub fn markdown(run: &Run) -> String {
    let mut page = format!("## {}: {}\n\n{}; {}.\n\n", escaped(&run.name), run.state, escaped(&run.reason), tally(run));
    page += "| Task | State | Evidence |\n|---|---|---|\n";
    for task in &run.tasks {
        let evidence = rows(run, task)
            .into_iter()
            .map(|row| format!("{} {} {}", row.standing, code(&row.subject), escaped(&row.note)));
        let (id, title, state) = (escaped(short_id(task)), escaped(&task.spec.title), task.state(&run.evidence));
        page += &format!("| {id}. {title} | {state} | {} |\n", evidence.collect::<Vec<_>>().join("<br>"));
    }
    page.extend(remarks(run).iter().map(|remark| format!("\n{}\n", escaped(remark))));
    page + &format!("\n{LEGEND}\n")
}

pub fn tally(run: &Run) -> String {
    let count = |state| run.tasks.iter().filter(|task| task.state(&run.evidence) == state).count();
    let attested =
        Some(count(TaskState::Attested)).filter(|count| *count > 0).map(|count| format!(", {count} attested"));
    let total = run.tasks.len() - count(TaskState::Superseded);
    format!("{} of {total} tasks verified{}", count(TaskState::Verified), attested.unwrap_or_default())
}

/// A goal's id repeats its title.
fn short_id(task: &Task) -> &str {
    let id = task.spec.id.as_str();
    id.split_once('-').filter(|_| id.starts_with('G')).map_or(id, |(number, _)| number)
}

fn rows(run: &Run, task: &Task) -> Vec<Row> {
    let checks = task.spec.checks.iter().map(|command| {
        let receipt = run.evidence.latest(command);
        Row {
            standing: receipt
                .map_or("not run".to_owned(), |it| it.proof().map_or("failed".to_owned(), |proof| proof.to_string())),
            subject: command.clone(),
            note: receipt
                .map(|it| format!("({}, {:.1} s)", super::wording::outcome(&it.ran), it.ran.millis as f64 / 1000.0))
                .unwrap_or_default(),
        }
    });
    let attested = task.attestations.iter().map(|(gate, it)| Row {
        standing: "attested".to_owned(),
        subject: it
            .artifact
            .as_ref()
            .map_or_else(|| gate.to_string(), |file| format!("{gate}: {} sha256:{}", file.path, &file.sha256[..12])),
        note: format!("({})", it.note),
    });
    let aside = task.set_aside.iter().map(|aside| Row {
        standing: "because".to_owned(),
        subject: aside.reason.clone(),
        note: String::new(),
    });
    checks.chain(attested).chain(aside).collect()
}

fn remarks(run: &Run) -> Vec<String> {
    let mut remarks = Vec::new();
    if let Some(last) = run.reviews.last() {
        let latest =
            run.reviews.iter().filter(|review| review.tree == last.tree && review.verdict != Verdict::Inconclusive);
        let verdicts = text::listed(latest.map(|review| format!("{}: {}", review.role, review.verdict)), 8);
        remarks.push(format!("Latest review (a model's opinion): {verdicts}"));
    }
    if !run.evidence.tests_changed.is_empty() {
        remarks.push(format!(
            "Test files edited since a check first failed (omo cannot tell adding from weakening): {}",
            text::listed(&run.evidence.tests_changed, 20)
        ));
    }
    if !run.proposals.is_empty() {
        let proposals = text::listed(run.proposals.iter().map(|proposal| proposal.describe()), 8);
        remarks.push(format!("The model's changes that you have not accepted, and that were not applied: {proposals}"));
    }
    remarks
}

fn escaped(text: &str) -> String {
    let escape = |found: char| match found {
        // A backslash would not stop a mention.
        '@' => "@\u{200b}".to_owned(),
        special if "\\`*_[]<>|&~#$".contains(special) => format!("\\{special}"),
        plain => plain.to_string(),
    };
    text::line(text, 2000).chars().map(escape).collect()
}

fn code(text: &str) -> String {
    let text = text::line(text, 2000).replace('|', "\\|");
    let fence = "`".repeat(text.split(|found| found != '`').map(str::len).max().unwrap_or_default() + 1);
    let padding = if text.contains('`') { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}
