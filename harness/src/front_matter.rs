//! The block between `---` lines. It only looks like YAML: editors write `globs: *.ts`, which YAML refuses.

pub const QUOTES: [char; 6] = ['"', '\'', '“', '”', '‘', '’'];

#[derive(Default)]
pub struct Block<'a> {
    pub fields: Vec<Field<'a>>,
    /// The number of the closing `---` line. `None` for a text with no front matter.
    pub end: Option<usize>,
}

pub struct Field<'a> {
    pub line: usize,
    pub last_line: usize,
    /// In lowercase, without separators.
    pub key: String,
    /// What follows the colon, then the lines that continue it.
    pub values: Vec<&'a str>,
}

/// Returns the body too. Lines end in `\n` or `\r\n`.
pub fn split(text: &str) -> Result<(Block<'_>, &str), String> {
    let is_fence = |line: &str| line.trim().len() >= 3 && line.trim().bytes().all(|byte| byte == b'-');
    let mut lines = (1..).zip(text.split_inclusive('\n')).skip_while(|(_, line)| line.trim().is_empty());
    if !lines.next().is_some_and(|(_, line)| is_fence(line)) {
        return Ok((Block::default(), text));
    }
    let mut block = Vec::new();
    while let Some((number, line)) = lines.next() {
        if is_fence(line) {
            let body_length: usize = lines.map(|(_, line)| line.len()).sum();
            return Ok((Block { fields: fields(&block)?, end: Some(number) }, &text[text.len() - body_length..]));
        }
        if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
            block.push((number, line));
        }
    }
    Err("its front matter has no end; add a `---` line after the last key".to_owned())
}

fn fields<'a>(block: &[(usize, &'a str)]) -> Result<Vec<Field<'a>>, String> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let margin = block.first().map_or(0, |(_, line)| indent(line));
    let mut fields: Vec<Field> = Vec::new();
    for &(number, line) in block {
        let content = line.trim();
        let pair = content.split_once(':').map(|(key, value)| (unquoted(key.trim()), value.trim()));
        let pair =
            pair.filter(|(key, _)| key.starts_with(|first: char| first.is_alphanumeric() || "_$".contains(first)));
        match (fields.last_mut(), pair) {
            (Some(field), _) if indent(line) > margin => field.values.push(content),
            (_, Some((key, value))) => {
                let is_block_mark = [">", ">-", ">+", "|", "|-", "|+"].contains(&value);
                let key = key.to_lowercase().replace(['_', '-', ' '], "");
                fields.push(Field {
                    line: number,
                    last_line: number,
                    key,
                    values: vec![if is_block_mark { "" } else { value }],
                });
            }
            (Some(field), None) if content.starts_with('-') || field.values[0].starts_with('[') => {
                field.values.push(content);
            }
            _ => return Err(format!("line {number} of its front matter is not of the form `key: value`")),
        }
        if let Some(field) = fields.last_mut() {
            field.last_line = number;
        }
    }
    Ok(fields)
}

impl Field<'_> {
    /// A scalar, a comma list, an inline list or a block list, as one comma list.
    pub fn comma_list(&self) -> String {
        let lines = self.values.iter().enumerate().map(|(index, line)| match line.strip_prefix('-') {
            Some(item) if index > 0 => uncommented(item),
            _ => uncommented(line),
        });
        let joined = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(",");
        joined.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(&joined).to_owned()
    }
}

pub fn unquoted(value: &str) -> &str {
    value.trim_matches(QUOTES)
}

pub fn uncommented(value: &str) -> &str {
    let mut is_quoted = false;
    for (at, found) in value.char_indices() {
        is_quoted ^= QUOTES.contains(&found);
        if found == '#' && !is_quoted && value[..at].chars().next_back().is_none_or(char::is_whitespace) {
            return value[..at].trim();
        }
    }
    value.trim()
}
