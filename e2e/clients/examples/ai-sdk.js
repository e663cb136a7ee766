// Vercel AI SDK. With a model, pass the tools as generateText({ model, tools, prompt }).
// Here they are called as it would call them.
import { createMCPClient } from "@ai-sdk/mcp";
import { StdioMCPTransport } from "@ai-sdk/mcp/mcp-stdio";

const client = await createMCPClient({ transport: new StdioMCPTransport({ command: "exec-mcp" }) });
const tools = await client.tools();

const started = await tools.exec.execute({ command: "echo oops; exit 1", background: true }, {});
const { sessionId } = started.structuredContent;
const ended = await tools.process.execute({ action: "poll", sessionId, timeout: 30000 }, {});
console.log(ended.content[0].text);
await client.close();
