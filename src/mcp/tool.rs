//! One of the model's tools: its listing, and a handler with typed arguments.

use anyhow::Result;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::arguments::refusal;
use crate::thread::Thread;

type Handler = Box<dyn Fn(&Thread, Value) -> Result<String> + Send + Sync>;

// The arguments of a tool that takes none. A doc comment would be shown to the model.
#[derive(serde::Deserialize, JsonSchema)]
pub struct Nothing {}

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    read_only: bool,
    schema: fn() -> JsonObject,
    handler: Handler,
}

impl Tool {
    pub fn new<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        description: &'static str,
        handler: fn(&Thread, A) -> Result<String>,
    ) -> Self {
        let handler: Handler = Box::new(move |thread, arguments| {
            let refuse = |error| refusal(name, &schema_of::<A>().into(), &arguments, &error);
            handler(thread, A::deserialize(&arguments).map_err(refuse)?)
        });
        Self { name, description, read_only: false, schema: schema_of::<A>, handler }
    }

    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    pub fn call(&self, thread: &Thread, arguments: Value) -> Result<String> {
        (self.handler)(thread, arguments)
    }

    /// No tool reaches further than the thread's own shell, so none needs an approval, which `codex exec` would refuse.
    pub fn listing(&self) -> rmcp::model::Tool {
        let hints = ToolAnnotations::new().read_only(self.read_only).destructive(false).open_world(false);
        rmcp::model::Tool::new(self.name, self.description, (self.schema)()).with_annotations(hints)
    }
}

fn schema_of<A: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut schema = settings.into_generator().into_root_schema_for::<A>();
    schema.remove("title");
    std::mem::take(schema.ensure_object())
}
