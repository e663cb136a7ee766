// TypeScript SDK 2.x, on protocol 2026-07-28: a job's exit updates exec://events.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const uri = "exec://events";
const client = new Client({ name: "example", version: "1.0.0" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
const updated = new Promise((resolve) => client.setNotificationHandler("notifications/resources/updated", resolve));
await client.connect(new StdioClientTransport({ command: "exec-mcp" }));
await client.listen({ resourceSubscriptions: [uri] });

await client.callTool({ name: "exec", arguments: { command: "echo oops; exit 1", title: "build", background: true } });
await updated;
const { contents } = await client.readResource({ uri });
const event = JSON.parse(contents[0].text).at(-1);
console.log(`${event.name} ${event.status}: ${event.tail}`);
await client.close();
