//! What a rule's front matter says.

use crate::front_matter::{self, Field, uncommented, unquoted};
use crate::text;

/// Each may be compiled in a hook.
const MAX_GLOBS: usize = 1000;

#[derive(Debug, Default, PartialEq)]
pub struct FrontMatter {
    pub description: String,
    pub always: bool,
    pub globs: Vec<String>,
}

/// Returns the body too.
pub fn split(text: &str) -> Result<(FrontMatter, &str), String> {
    let (block, body) = front_matter::split(text)?;
    Ok((read(&block.fields)?, body))
}

fn read(fields: &[Field]) -> Result<FrontMatter, String> {
    let mut matter = FrontMatter::default();
    for field @ Field { line, key, values, .. } in fields {
        match key.as_str() {
            "description" => matter.description = unquoted(values.join(" ").trim()).to_owned(),
            "globs" | "paths" | "applyto" => matter.globs.extend(globs(&field.comma_list())),
            "alwaysapply" => {
                let value = values.join(" ");
                matter.always = match unquoted(uncommented(&value)).to_lowercase().as_str() {
                    "true" => true,
                    "false" | "" => false,
                    other => {
                        let other = text::line(other, 40);
                        return Err(format!("line {line}: alwaysApply is `{other}`; write true or false"));
                    }
                }
            }
            _ => {}
        }
    }
    if matter.globs.len() > MAX_GLOBS {
        return Err(format!("it has more than {MAX_GLOBS} globs; use fewer and wider ones"));
    }
    Ok(matter)
}

fn globs(list: &str) -> Vec<String> {
    // Quotes do not protect a comma: Copilot's form is `applyTo: "*.ts,*.tsx"`.
    let items = super::glob::split_outside_groups(list, ',').into_iter().map(|item| unquoted(item.trim()).trim());
    items.filter(|item| !["", "null", "~"].contains(item)).map(str::to_owned).collect()
}
