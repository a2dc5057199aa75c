use serde_json::json;

use super::*;

const ALL: [&str; 5] = ["gpt-6.3-astra", "gpt-6.2-astra", "gpt-6.2-sol", "gpt-6-luna", "gpt-next"];

/// `thread` and the result read `<model> <effort>`, with a dash for what is unknown or inherited.
fn routed(role: &str, toml: &str, models: &[&str], thread: &str) -> (String, Vec<String>) {
    let model = |slug: &&str| {
        let efforts = if slug.ends_with("luna") { &EFFORTS[2..5] } else { &EFFORTS[2..8] };
        let levels: Vec<_> = efforts.iter().map(|effort| json!({ "effort": effort })).collect();
        json!({"slug": slug, "supported_reasoning_levels": levels})
    };
    let account = serde_json::from_value(json!({ "models": models.iter().map(model).collect::<Vec<_>>() })).unwrap();
    let mut settings = Settings::default();
    assert_eq!(settings.apply(toml), [""; 0]);
    let (model, effort) = thread.split_once(' ').unwrap();
    let thread = Thread { model: model.to_owned(), effort: (effort != "-").then(|| effort.to_owned()) };
    let Routed { route, problems } = resolve(role, &settings, &account, &thread);
    ([route.model, route.effort].map(|part| part.unwrap_or("-".to_owned())).join(" "), problems)
}

#[test]
fn the_catalogue_moves_a_role_only_in_its_own_direction() {
    for (role, models, thread, expected) in [
        ("omo-explorer", &ALL[..], "gpt-6.3-astra xhigh", "gpt-6-luna low"),
        ("omo-explorer", &ALL[..3], "gpt-6.3-astra xhigh", "- low"),
        ("omo-worker-low", &ALL, "gpt-6.3-astra low", "gpt-6.2-sol low"),
        ("omo-worker-medium", &ALL, "gpt-6-luna low", "- medium"),
        ("omo-worker-high", &ALL, "gpt-6.3-astra low", "- high"),
        ("omo-oracle", &ALL, "gpt-6.2-sol low", "gpt-6.3-astra high"),
        ("omo-oracle", &ALL[1..], "gpt-6.2-sol max", "gpt-6.2-astra max"),
        ("omo-oracle", &ALL, "gpt-6.2-sol -", "- -"),
        ("omo-momus", &ALL, "gpt-next low", "- high"),
        ("omo-explorer", &ALL, "local low", "- -"),
        ("omo-explorer", &[], "gpt-6.3-astra low", "- -"),
        ("explorer", &ALL, "gpt-6.3-astra low", "- -"),
    ] {
        assert_eq!(routed(role, "", models, thread), (expected.to_owned(), vec![]), "{role} from {thread}");
    }
}

#[test]
fn the_users_choice_wins_unless_it_is_known_to_fail() {
    for (toml, models, expected, problem) in [
        ("verify.model = 'GPT-6-Luna'", &ALL[..], "gpt-6-luna -", None),
        ("verify = {model = 'x', effort = 'Low'}\nomo-oracle.model = 'gpt-next'", &ALL, "gpt-next low", None),
        ("verify = {model = 'Inherit', effort = 'inherit'}", &ALL, "- xhigh", None),
        ("verify = {model = 'local', effort = 'low'}", &[], "local low", None),
        ("verify.model = 'gpt-6-lune'", &ALL, "- xhigh", Some("`gpt-6-luna`")),
        ("verify = {model = 'gpt-6-luna', effort = 'max'}", &ALL, "gpt-6-luna -", Some("`max`")),
        ("verify.effort = 'hihg'", &[], "- -", Some("`hihg`")),
    ] {
        let (route, problems) = routed("omo-oracle", &format!("[routing]\n{toml}"), models, "gpt-6.2-sol xhigh");
        assert_eq!((route.as_str(), problems.len()), (expected, problem.iter().len()), "{toml}");
        assert!(problems.concat().contains(problem.unwrap_or_default()), "{problems:?}");
    }
}

#[test]
fn every_role_has_a_profile_of_ranked_models() {
    for role in CATALOG.roles() {
        let (_, profile) = CATALOG.profile_of(role).unwrap();
        assert!(EFFORTS.contains(&profile.effort.as_str()), "{role}");
        assert!(profile.models.iter().all(|model| CATALOG.strength(model).is_some()), "{role}");
    }
}
