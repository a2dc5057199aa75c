//! The MCP server: the model's tools, and the hooks that need the thread's sandbox.

mod arguments;
mod group;
mod hooks_off;
mod lsp_tools;
mod memory_tools;
mod project_tools;
mod rule_tools;
mod run_tools;
mod session_tools;
mod shell_tools;
mod structural_tools;
mod tool;
mod visual_tools;

use std::sync::Arc;

use anyhow::Result;
use omo_bootstrap::binaries;
use omo_host::Layout;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, DiscoverRequestMethod, DiscoverResult,
    Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::shell::Sandbox;
use crate::thread::Thread;
use hooks_off::HookWatch;
use tool::Tool;

/// Left out of `tools/list`, so that hooks can call it and the model cannot.
const HOOK_TOOL: &str = "hook";
const INSTRUCTIONS: &str = "plans, runs, rules, LSP, ast-grep, image diff, memory";
/// Unlisted too. It tells a team's coordinator which sandbox a thread has.
pub const SANDBOX_TOOL: &str = "sandbox";

pub fn serve(layout: Layout) -> Result<()> {
    let _in_use = binaries::hold_own(&layout);
    // Codex starts us in its cache folder, where one stray write disables every hook and an upgrade deletes the folder.
    std::env::set_current_dir(layout.codex_home()).or_else(|_| std::env::set_current_dir(std::env::temp_dir()))?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        group::join_parent()?;
        // Each read is a hand-over between threads, and a long prompt would take a hundred of them.
        let input = tokio::io::BufReader::with_capacity(64 * 1024, tokio::io::stdin());
        Server::new(layout).serve((input, tokio::io::stdout())).await?.waiting().await?;
        Ok(())
    });
    // A thread may still be blocked on stdin.
    runtime.shutdown_background();
    served
}

#[derive(Clone)]
struct Server(Arc<Shared>);

struct Shared {
    layout: Layout,
    tools: Vec<Tool>,
    hooks: HookWatch,
}

impl Server {
    fn new(layout: Layout) -> Self {
        Self(Arc::new(Shared {
            hooks: HookWatch::default(),
            tools: [
                run_tools::all(),
                rule_tools::all(),
                project_tools::all(),
                lsp_tools::all(),
                structural_tools::all(),
                visual_tools::all(),
                session_tools::all(),
                memory_tools::all(),
                shell_tools::all(),
            ]
            .into_iter()
            .flatten()
            .collect(),
            layout,
        }))
    }
}

impl Shared {
    fn call(
        self: &Arc<Self>,
        request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        let (meta, cancelled) = (&context.meta.0.0, || context.ct.is_cancelled());
        let arguments = request.arguments.unwrap_or_default().into();
        // Only the model's calls have a call id.
        if request.name == HOOK_TOOL && !meta.contains_key("callId") {
            if self.hooks.note_hook() {
                let shared = self.clone();
                std::thread::spawn(move || shared.hooks.learn_plugin(&shared.layout).is_some());
            }
            let answer = crate::hook::run_tool(&self.layout, arguments, meta, &cancelled);
            return Ok(CallToolResult::success(vec![ContentBlock::text(answer)]));
        }
        if request.name == SANDBOX_TOOL && !meta.contains_key("callId") {
            return Ok(CallToolResult::success(vec![ContentBlock::text(Sandbox::describe(&self.layout, meta))]));
        }
        let Some(tool) = self.tools.iter().find(|tool| tool.name == request.name) else {
            return Err(ErrorData::invalid_params(format!("omo has no tool `{}`", request.name), None));
        };
        // Hashing the plugin takes as long as most tools do, so it goes on beside them.
        let (result, warning) = std::thread::scope(|scope| {
            let warning = scope.spawn(|| self.hooks.warning(&self.layout, meta));
            let thread = Thread::new(&self.layout, meta, None, &cancelled);
            (crate::hook::catch_panic(|| tool.call(&thread, arguments)), warning.join().ok().flatten())
        });
        let warning = warning.map(ContentBlock::text);
        let content = |text: String| [ContentBlock::text(text)].into_iter().chain(warning).collect();
        Ok(match result {
            Ok(text) => CallToolResult::success(content(text)),
            Err(error) => CallToolResult::error(content(format!("{error:#}"))),
        })
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::default();
        capabilities.tools = Some(Default::default());
        capabilities.experimental = Some([("codex/sandbox-state-meta".to_owned(), Default::default())].into());
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("omo", omo_bootstrap::VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    /// Codex goes straight on to `initialize` after this answer. After a refused version it restarts us, 250 ms later.
    async fn discover(&self, _: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        Err(ErrorData::method_not_found::<DiscoverRequestMethod>())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.tools.iter().map(Tool::listing).collect()))
    }

    /// On a thread of its own, so that a cancellation is heard while a check runs.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let shared = self.0.clone();
        let answer = tokio::task::spawn_blocking(move || shared.call(request, &context)).await;
        answer.map_err(|error| ErrorData::internal_error(error.to_string(), None))?.map(Into::into)
    }
}
