//! Why a tool's arguments were refused. Serde stops at the first fault, and each retry costs the model a request.

use anyhow::{Error, anyhow};
use omo_harness::text;
use serde_json::Value;

const MAX_FAULTS: usize = 20;

pub fn refusal(tool: &str, schema: &Value, arguments: &Value, first: &serde_json::Error) -> Error {
    let faults = faults(schema, arguments, "");
    let all = if faults.is_empty() { String::new() } else { format!(". Mend: {}", text::listed(faults, MAX_FAULTS)) };
    anyhow!("{tool} takes {schema}: {first}{all}")
}

/// Missing fields, unknown fields and values outside their choices, at any depth.
fn faults(schema: &Value, value: &Value, path: &str) -> Vec<String> {
    match value {
        Value::Object(fields) => {
            let at = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
            let missing =
                list(&schema["required"]).filter_map(Value::as_str).filter(|name| !fields.contains_key(*name));
            let given = fields.iter().flat_map(|(name, value)| match schema["properties"].get(name) {
                Some(schema) => faults(schema, value, &at(name)),
                None if schema["additionalProperties"] == false => vec![format!("`{}` is unknown", at(name))],
                None => Vec::new(),
            });
            missing.map(|name| format!("`{}` is missing", at(name))).chain(given).collect()
        }
        Value::Array(items) => {
            let of_item = |(index, item)| faults(&schema["items"], item, &format!("{path}[{index}]"));
            items.iter().enumerate().flat_map(of_item).collect()
        }
        Value::String(word) => match choices(schema) {
            choices if choices.is_empty() || choices.contains(&word.as_str()) => Vec::new(),
            choices => vec![format!("`{path}` is not one of {}", choices.join(" | "))],
        },
        _ => Vec::new(),
    }
}

fn choices(schema: &Value) -> Vec<&str> {
    let own = list(&schema["enum"]).chain([&schema["const"]]).filter_map(Value::as_str);
    own.chain(list(&schema["oneOf"]).chain(list(&schema["anyOf"])).flat_map(choices)).collect()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
