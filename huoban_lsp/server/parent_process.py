"""Ends the server when its editor is gone."""

import os
import sys
import threading
import time

from huoban_lsp.server.connection import Connection


def watch_parent(connection: Connection, pid: int | None) -> None:
    """Standard input can stay open after the editor has died, so watch its process too."""

    def watch(pid: int) -> None:
        while _is_alive(pid):
            time.sleep(1)
        connection.close()

    # An editor in another container has an id that means nothing here.
    if pid and 0 < pid < 2**31 and _is_alive(pid):
        threading.Thread(target=watch, args=[pid], daemon=True).start()


def _is_alive(pid: int) -> bool:
    try:
        if sys.platform == "win32":
            # There `os.kill` has no harmless signal.
            import _winapi

            process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
            has_ended = _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_OBJECT_0
            _winapi.CloseHandle(process)
            return not has_ended
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
