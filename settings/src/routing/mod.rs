//! Which model and effort a role gets. Codex fails a spawn that names what it lacks, so any doubt means inheriting.

mod account;
mod catalog;
#[cfg(test)]
mod tests;

pub use account::{Account, pinned};
pub use catalog::CATALOG;

use crate::{Route, Settings, nearest};
use catalog::Profile;

const INHERIT: &str = "inherit";
/// Weakest first.
const EFFORTS: [&str; 9] = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"];

/// What the spawning thread runs on.
#[derive(Clone, Debug)]
pub struct Thread {
    pub model: String,
    /// `None` when omo cannot tell.
    pub effort: Option<String>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Routed {
    /// What is left out is inherited.
    pub route: Route,
    /// The user's choices that could not be followed.
    pub problems: Vec<String>,
}

/// A role that is not omo's is left alone.
pub fn resolve(role: &str, settings: &Settings, account: &Account, thread: &Thread) -> Routed {
    let Some((profile_name, profile)) = CATALOG.profile_of(role) else { return Routed::default() };
    let chosen = |field: fn(&Route) -> &Option<String>| {
        [role, profile_name].into_iter().find_map(|name| field(settings.routing.get(name)?).as_deref())
    };
    let (chosen_model, chosen_effort) = (chosen(|route| &route.model), chosen(|route| &route.effort));
    if account.has_subagent_defaults() && chosen_model.or(chosen_effort).is_none() {
        return Routed::default();
    }
    // A list that lacks the thread's own model is some other account's.
    let unknown = Account::default();
    let account = if account.model(&thread.model).is_some() { account } else { &unknown };

    let mut problems = Vec::new();
    let effort = match chosen_effort.map(str::to_lowercase) {
        Some(effort) if effort == INHERIT => thread.effort.clone(),
        Some(effort) => Some(effort),
        None if !account.is_known() => None,
        None if profile.at_least_session => thread.effort.as_deref().map(|own| higher(own, &profile.effort).to_owned()),
        None => Some(profile.effort.clone()),
    };
    let model = match chosen_model {
        Some(model) if model.eq_ignore_ascii_case(INHERIT) => None,
        Some(model) => account.spelling_of(model).map_err(|problem| problems.push(problem)).ok(),
        None => effort.as_deref().and_then(|effort| preferred(&profile, account, &thread.model, effort)),
    };
    let effort = effort.filter(|effort| {
        let problem = account.lacks_effort(model.as_deref().unwrap_or(&thread.model), effort);
        problems.extend(problem.clone().filter(|_| chosen_effort.is_some()));
        problem.is_none()
    });
    // Naming even the thread's own model would reset the effort to that model's default.
    Routed { route: Route { model: model.filter(|model| *model != thread.model), effort }, problems }
}

/// An effort that omo does not know counts as the higher.
fn higher<'a>(one: &'a str, other: &'a str) -> &'a str {
    let rank = |effort: &&str| EFFORTS.iter().position(|known| known == effort).unwrap_or(usize::MAX);
    std::cmp::max_by_key(one, other, rank)
}

fn preferred(profile: &Profile, account: &Account, own_model: &str, effort: &str) -> Option<String> {
    let own = CATALOG.strength(own_model)?;
    let is_allowed = |strength| if profile.at_least_session { strength >= own } else { strength <= own };
    let fits = |slug: &&String| {
        CATALOG.strength(slug).is_some_and(is_allowed) && account.model(slug).is_some_and(|model| model.has(effort))
    };
    profile.models.iter().find(fits).cloned()
}

impl Account {
    /// A model's name as Codex spells it. Fails only for one that is known to be missing.
    pub fn spelling_of(&self, slug: &str) -> Result<String, String> {
        match (self.model(slug), nearest(slug, self.models.iter().map(|model| model.slug.as_str()))) {
            (Some(model), _) => Ok(model.slug.clone()),
            (None, None) => Ok(slug.to_owned()),
            (None, Some(near)) => {
                Err(format!("this account has no model `{}` (the nearest is `{near}`)", slug.escape_debug()))
            }
        }
    }

    fn lacks_effort(&self, slug: &str, effort: &str) -> Option<String> {
        let (subject, efforts) = match self.model(slug) {
            Some(model) => (model.slug.as_str(), model.efforts().collect()),
            None => ("Codex", EFFORTS.to_vec()),
        };
        (!efforts.contains(&effort))
            .then(|| format!("{subject} has no effort `{}` (it has {})", effort.escape_debug(), efforts.join(", ")))
    }
}
