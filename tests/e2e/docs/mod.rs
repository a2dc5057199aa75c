//! The documentation names what the product really has.

use omo_bootstrap::fault::Reason;
use strum::IntoEnumIterator;

use crate::support::{read, tools};

#[test]
fn every_reason_code_is_explained() {
    let page = read(tools::repository().join("docs/troubleshooting.md"));
    let missing: Vec<_> = Reason::iter().filter(|reason| !page.contains(&format!("| `{reason}` |"))).collect();
    assert_eq!(missing, []);
}

#[test]
fn every_setting_and_skill_is_explained() {
    let page = |name: &str| read(tools::repository().join("docs").join(name));
    let (configuration, skills) = (page("configuration.md"), page("skills.md"));
    for (key, _) in omo_settings::KEYS {
        assert!(configuration.contains(&format!("| `{key}` |")), "{key}");
    }
    for folder in omo_host::files::children(&tools::repository().join("plugin/skills")) {
        assert!(skills.contains(&format!("`{}`", folder.file_name().unwrap().display())), "{}", folder.display());
    }
}
