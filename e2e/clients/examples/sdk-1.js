// TypeScript SDK 1.x: a job's exit arrives as a log message.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { LoggingMessageNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const client = new Client({ name: "example", version: "1.0.0" });
const exited = new Promise((resolve) => {
  client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => resolve(params.data));
});
await client.connect(new StdioClientTransport({ command: "exec-mcp" }));
await client.listTools(); // from here on, results are checked against the output schema

await client.callTool({ name: "exec", arguments: { command: "echo oops; exit 1", title: "build", background: true } });
const event = await exited;
console.log(`${event.name} ${event.status}: ${event.tail}`);
await client.close();
