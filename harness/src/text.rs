//! Other people's text, made safe and short enough for our messages.

/// One line of at most `limit` bytes, with no control characters.
pub fn line(text: &str, limit: usize) -> String {
    let words = text.split(|found: char| found.is_whitespace() || found.is_control()).filter(|word| !word.is_empty());
    let mut line = String::new();
    for word in words {
        line.extend([if line.is_empty() { "" } else { " " }, word]);
        if line.len() > limit {
            break;
        }
    }
    clip(&line, limit)
}

/// At most `limit` bytes, with a mark where it was cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let kept = (0..=limit.saturating_sub('…'.len_utf8())).rev().find_map(|end| text.get(..end));
    format!("{}…", kept.unwrap_or_default())
}

/// A comma list of the first `most` items, and how many were left out.
pub fn listed(items: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    joined(items, ", ", most)
}

pub fn joined(items: impl IntoIterator<Item = impl AsRef<str>>, separator: &str, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(most).map(|item| line(item.as_ref(), 200)).collect();
    match items.count() {
        0 if shown.is_empty() => "none".to_owned(),
        0 => shown.join(separator),
        more => format!("{} and {more} more", shown.join(separator)),
    }
}

/// A number and its noun.
pub fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// Lowercase words joined by dashes, fit for a file name.
pub fn slug(text: &str, most_chars: usize) -> String {
    let lowered = clip(text, 1000).to_lowercase();
    let words: Vec<_> = lowered.split(|found: char| !found.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").chars().take(most_chars).collect::<String>().trim_end_matches('-').to_owned()
}

/// An id as a file name: each run of other characters than `A-Za-z0-9._-` becomes a dash.
pub fn file_name(id: &str) -> String {
    let is_unsafe = |found: char| !found.is_ascii_alphanumeric() && !"._-".contains(found);
    let name = id.split(is_unsafe).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("-");
    let name: String = name.trim_start_matches('.').chars().take(120).collect();
    if name.is_empty() { "session".to_owned() } else { name }
}
