"""Starts a server for a test by forking a process that has already imported it.

Imports are most of a server's start. The command that `command` returns is a small stand-in: it
hands its standard streams, folder and environment to the fork, and exits with the fork's status.
"""

import atexit
import functools
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

_STAND_IN = """
import json, os, socket, sys
link = socket.socket(socket.AF_UNIX)
link.connect(sys.argv[1])
socket.send_fds(link, [b"-"], [0, 1, 2])
order = [os.getcwd(), dict(os.environ), sys.argv[2], sys.argv[3:]]
link.sendall(json.dumps(order).encode() + b"\\n")
sys.exit(link.recv(1)[0])
"""


def command(before=""):
    """Runs `huoban-lsp`, with the arguments that are added, after the Python code `before`."""
    script = f"{before}\nfrom huoban_lsp.cli.main import run\nrun()"
    if os.name == "nt":
        return [sys.executable, "-c", script]
    return [sys.executable, "-I", "-S", "-c", _STAND_IN, _address(), script]


@functools.cache
def _address():
    folder = tempfile.TemporaryDirectory()
    address = os.path.join(folder.name, "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        parent = subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno())],
            cwd=Path(__file__).parent.parent,
            # Python notes at its start whether a stream can seek, and those of a fork cannot.
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[listener.fileno()],
        )
    atexit.register(folder.cleanup)
    atexit.register(parent.communicate)
    return address


def _serve_forks(listener):
    """Until standard input closes, which it does when the tests end."""
    import huoban_lsp.cli.main
    import huoban_lsp.schema.violations.explain
    import huoban_lsp.server.main  # noqa: F401

    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as link:
            if os.fork() == 0:
                listener.close()
                _run_and_report(link)


def _run_and_report(link):
    streams = socket.recv_fds(link, 1, 3)[1]
    folder, environment, script, arguments = json.loads(link.makefile().readline())
    if (server := os.fork()) == 0:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        sys.argv[1:] = arguments
        exec(script, {})

    def end_with_the_stand_in():
        link.recv(1)
        os.kill(server, signal.SIGKILL)

    threading.Thread(target=end_with_the_stand_in, daemon=True).start()
    try:
        link.send(bytes([os.waitstatus_to_exitcode(os.waitpid(server, 0)[1]) % 256]))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve_forks(socket.socket(fileno=int(sys.argv[1])))
