"""Servers on loopback for live checks: the official SDKs' own, and ones that misbehave."""

import contextlib
import json
import os
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.node_yaml import PACKAGE


@contextlib.contextmanager
def sdk_server(server, **options):
    """Yields the URL of an `MCPServer`."""
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    config = uvicorn.Config(server.streamable_http_app(**options), log_level="critical")
    runner = uvicorn.Server(config)
    thread = threading.Thread(target=runner.run, args=[[listener]])
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
    finally:
        runner.should_exit = True
        thread.join()


@contextlib.contextmanager
def typescript_server():
    """Yields the origin of `typescript_server.js`. The SDK is installed beside npm `yaml`."""
    script = Path(__file__).with_name("typescript_server.js")
    environment = {**os.environ, "NODE_PATH": os.path.dirname(os.path.abspath(PACKAGE))}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["node", script], env=environment, **pipes) as process:
        yield f"http://127.0.0.1:{int(process.stdout.readline())}"


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"


class Exchange(BaseHTTPRequestHandler):
    """One request to a server of the handshake era, which has the tool `bake`."""

    def log_message(self, *_arguments):
        pass

    def serve(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.message = json.loads(body) if body else {}
        self.method = self.message.get("method", self.command)
        self.server.seen.append(self)
        with contextlib.suppress(ConnectionError):
            if not self.server.behave(self):
                self.behave_well()

    do_POST = do_GET = do_HEAD = do_DELETE = serve

    def behave_well(self):
        if self.method == "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}}
            self.reply(self.answer({"protocolVersion": "2025-03-26", **about}), session="one")
        elif self.method == "tools/list":
            self.reply(self.answer(self.page("bake")))
        elif "id" in self.message:
            self.reply(self.error(-32601))
        else:
            self.reply(status=202 if self.message else 200)

    def page(self, *names, **more):
        return {"tools": [{"name": n, "inputSchema": {"type": "object"}} for n in names], **more}

    def answer(self, result, **more):
        return {"jsonrpc": "2.0", "id": self.message.get("id"), "result": result, **more}

    def error(self, code):
        error = {"code": code, "message": "remote words"}
        return {"jsonrpc": "2.0", "id": self.message.get("id"), "error": error}

    def reply(self, body=b"", status=200, type="application/json", session=None, **headers):
        self.send_response(status)
        headers |= {"content-type": type, **({"mcp-session-id": session} if session else {})}
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())
        return True

    def stream(self, *messages):
        events = "".join(f"event: message\ndata: {json.dumps(m)}\n\n" for m in messages)
        return self.reply(events.encode(), type="text/event-stream")

    def hang(self):
        return self.server.is_closing.wait()


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextlib.contextmanager
def scripted(behave=lambda _exchange: False):
    """`behave` answers an exchange and returns True, or leaves it to be answered well."""
    with _Server(("127.0.0.1", 0), Exchange) as server:
        server.behave, server.seen, server.is_closing = behave, [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/mcp"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.is_closing.set()
            server.shutdown()
