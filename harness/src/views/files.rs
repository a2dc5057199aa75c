//! Reading and writing JSON files that other programs and models write too.

use std::io::{Read, Seek, SeekFrom};

use anyhow::Result;
use jiff::Timestamp;
use omo_host::saved::without_bom;
use serde_json::{Map, Value};

use crate::workspace::Workspace;

pub type Object = Map<String, Value>;

const MAX_BYTES: u64 = 32 << 20;

/// `None` if there is no such file.
pub fn read_object(workspace: &Workspace, path: &str) -> Result<Option<Object>> {
    let text = workspace.read_text(path, MAX_BYTES)?;
    Ok(text.map(|text| serde_json::from_str(without_bom(&text))).transpose()?)
}

/// The file to build on. One that does not parse, or has another shape, is set aside.
pub fn read_to_update(workspace: &Workspace, path: &str, fits: impl Fn(&Object) -> bool) -> Result<Option<Object>> {
    match read_object(workspace, path) {
        Ok(found) if found.as_ref().is_none_or(fits) => Ok(found),
        _ => set_aside(workspace, &[path]).map(|()| None),
    }
}

/// Renames those that exist, with the same time in each name.
pub fn set_aside(workspace: &Workspace, paths: &[&str]) -> Result<()> {
    let now = Timestamp::now();
    let suffix = now.strftime(".%Y%m%dT%H%M%S%.6f.old").to_string();
    for path in paths {
        omo_host::files::optional(workspace.add_suffix(path, &suffix))?;
    }
    Ok(())
}

pub fn write_object(workspace: &Workspace, path: &str, object: &Object) -> Result<()> {
    Ok(workspace.write(path, (serde_json::to_string_pretty(object)? + "\n").as_bytes())?)
}

pub fn append_lines(workspace: &Workspace, path: &str, lines: impl Iterator<Item = Value>) -> Result<()> {
    let last_byte = workspace.open_file(path).and_then(|mut file| {
        let mut byte = [0];
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut byte).map(|()| byte[0])
    });
    let mut text = if last_byte.is_ok_and(|byte| byte != b'\n') { "\n" } else { "" }.to_owned();
    text.extend(lines.map(|line| format!("{line}\n")));
    Ok(workspace.append(path, text.as_bytes())?)
}

/// Sets the keys of `fields`, and leaves the others as they are.
pub fn merge(object: &mut Object, fields: Value) {
    if let Value::Object(fields) = fields {
        object.extend(fields);
    }
}

/// Sets a key, or with no value removes it.
pub fn set(object: &mut Object, key: &str, value: Option<impl Into<Value>>) {
    match value {
        Some(value) => object.insert(key.to_owned(), value.into()),
        None => object.shift_remove(key),
    };
}

/// Empty unless the key holds text.
pub fn text_of<'a>(object: &'a Object, key: &str) -> &'a str {
    object.get(key).and_then(Value::as_str).unwrap_or_default()
}

pub fn list_of<'a>(object: &'a Object, key: &str) -> &'a [Value] {
    object.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub fn time_of(object: &Object, key: &str) -> Option<Timestamp> {
    text_of(object, key).parse().ok()
}

/// To the millisecond, as the peers write times.
pub fn iso(time: Timestamp) -> String {
    format!("{time:.3}")
}
