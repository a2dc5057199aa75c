//! The MCP server: the model's tools, and the hooks that need the thread's sandbox.

mod exit;

use anyhow::Result;
use omo_bootstrap::binaries;
use omo_host::Layout;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, DiscoverRequestMethod, DiscoverResult,
    Implementation, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

/// Left out of `tools/list`, so that hooks can call it and the model cannot.
const HOOK_TOOL: &str = "hook";

pub fn serve(layout: Layout) -> Result<()> {
    let _in_use = binaries::hold_own(&layout);
    // Codex starts us in its cache folder, where one stray write disables every hook and an upgrade deletes the folder.
    std::env::set_current_dir(layout.codex_home()).or_else(|_| std::env::set_current_dir(std::env::temp_dir()))?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let serving = async {
            Server { layout }.serve(rmcp::transport::stdio()).await?.waiting().await?;
            anyhow::Ok(())
        };
        tokio::select! {
            served = serving => served,
            () = exit::asked_to_end() => Ok(()),
        }
    });
    // A thread may still be blocked on stdin.
    runtime.shutdown_background();
    exit::leave_process_group();
    served
}

struct Server {
    layout: Layout,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::default();
        capabilities.tools = Some(Default::default());
        capabilities.experimental = Some([("codex/sandbox-state-meta".to_owned(), Default::default())].into());
        ServerConfig::new(capabilities).with_server_info(Implementation::new("omo", omo_bootstrap::VERSION))
    }

    /// Codex goes straight on to `initialize` after this answer. After a refused version it restarts us, 250 ms later.
    async fn discover(&self, _: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        Err(ErrorData::method_not_found::<DiscoverRequestMethod>())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if request.name != HOOK_TOOL {
            return Err(ErrorData::invalid_params(format!("omo has no tool `{}`", request.name), None));
        }
        let thread = context.meta.get("threadId").and_then(Value::as_str);
        let answer = crate::hook::run_tool(&self.layout, request.arguments.unwrap_or_default().into(), thread);
        Ok(CallToolResult::success(vec![ContentBlock::text(answer)]).into())
    }
}
