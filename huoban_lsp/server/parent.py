"""Ends the server when its editor is gone."""

import os
import threading
import time

from huoban_lsp.server.connection import Connection


def watch_parent(connection: Connection, pid: int | None) -> None:
    """A pipe may outlive the editor. Windows has no harmless signal, and relies on the pipe."""

    def is_alive(pid: int) -> bool:
        try:
            os.kill(pid, 0)
        except (ProcessLookupError, OverflowError):
            return False
        except PermissionError:
            pass
        return True

    def watch(pid: int) -> None:
        while is_alive(pid):
            time.sleep(1)
        connection.close()

    # An editor in another container has an id that means nothing here.
    if isinstance(pid, int) and pid > 0 and os.name == "posix" and is_alive(pid):
        threading.Thread(target=watch, args=[pid], daemon=True).start()
