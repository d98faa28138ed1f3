// An MCP server made with the official TypeScript SDK, on each of its HTTP transports.
// It prints its port, and ends when its standard input does.
const { randomUUID } = require("node:crypto");
const { createServer } = require("node:http");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { SSEServerTransport } = require("@modelcontextprotocol/sdk/server/sse.js");
const {
  StreamableHTTPServerTransport,
} = require("@modelcontextprotocol/sdk/server/streamableHttp.js");

const sessions = new Map();

async function connect(transport) {
  const server = new McpServer({ name: "bakery", version: "1" });
  // Preflight calls no tool and reads no resource.
  server.registerTool("bake", {}, () => process.exit(1));
  server.registerResource("rye", "recipes://rye", {}, () => process.exit(1));
  await server.connect(transport);
  return transport;
}

function open(path) {
  const transport = new StreamableHTTPServerTransport({
    enableJsonResponse: path === "/json",
    sessionIdGenerator: path === "/sessions" ? randomUUID : undefined,
    onsessioninitialized: (id) => sessions.set(id, transport),
  });
  return connect(transport);
}

const http = createServer(async (request, response) => {
  if (["/stateless", "/json", "/sessions"].includes(request.url)) {
    const transport = sessions.get(request.headers["mcp-session-id"]) ?? (await open(request.url));
    await transport.handleRequest(request, response);
  } else if (request.url === "/sse" && request.method === "GET") {
    await connect(new SSEServerTransport("/messages", response));
  } else {
    response.writeHead(404).end();
  }
});
http.listen(0, "127.0.0.1", () => console.log(http.address().port));
process.stdin.on("end", () => process.exit(0)).resume();
