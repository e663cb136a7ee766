// OpenAI Agents SDK. With a model, pass the server as new Agent({ mcpServers: [shell] }).
// Here its tools are called as the runner would call them.
import { MCPServerStdio, RunContext, getAllMcpTools } from "@openai/agents-core";

const shell = new MCPServerStdio({
  command: "exec-mcp",
  clientSessionTimeoutSeconds: 60,
  // Agents that share the server each see only their own sessions.
  toolMetaResolver: ({ runContext }) => ({ "exec-mcp/agent": runContext.context.agent }),
});
await shell.connect();
const tools = await getAllMcpTools([shell]);

async function call(agent, name, input) {
  const tool = tools.find((tool) => tool.name === name);
  const { text } = await tool.invoke(new RunContext({ agent }), JSON.stringify(input));
  return text;
}

await call("builder", "exec", { command: "echo oops; exit 1", background: true });
console.log("builder:", await call("builder", "process", { action: "poll", timeout: 30000 }));
console.log("reviewer:", await call("reviewer", "process", { action: "list" }));
await shell.close();
