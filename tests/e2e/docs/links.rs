//! Every page can be reached, and every link leads somewhere.

use super::assert_none;
use super::page::Page;

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[test]
fn links_and_their_anchors_resolve() {
    let pages = Page::all();
    let resolves = |from: &Page, link: &str| {
        let (file, fragment) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { from.path() } else { from.path().with_file_name(file) };
        let Ok(target) = target.canonicalize() else { return false };
        let mut page = pages.iter().filter(|page| page.path().canonicalize().unwrap() == target);
        fragment.is_empty() || page.any(|page| page.headings.iter().any(|heading| anchor(heading) == fragment))
    };
    let links = pages.iter().flat_map(|page| page.links.iter().map(move |link| (page, link)));
    let broken = links.filter(|(page, link)| !link.contains("://") && !resolves(page, link));
    assert_none(broken.map(|(page, link)| format!("{}: {link} leads nowhere", page.name)));
}

#[test]
fn the_readme_lists_every_page() {
    let readme = crate::support::read(Page::read("README.md").path());
    let first_cells: Vec<_> = readme.lines().filter_map(|line| line.strip_prefix("| ")?.split(" |").next()).collect();
    let is_listed = |page: &Page| first_cells.iter().any(|cell| cell.ends_with(&format!("]({})", page.name)));
    let missing = Page::all().into_iter().filter(|page| page.name != "README.md" && !is_listed(page));
    assert_none(missing.map(|page| format!("the README's table lacks {}", page.name)));
}
