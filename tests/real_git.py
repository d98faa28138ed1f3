"""Runs real Git. Under Wine, which has none of its own, that is Linux's.

`HUOBAN_GIT` names another Git than the one on PATH, for the tests and for the product alike.
"""

import ctypes
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

if chosen := os.environ.get("HUOBAN_GIT"):
    os.environ["PATH"] = os.path.dirname(chosen) + os.pathsep + os.environ["PATH"]

IS_WINE = os.name == "nt" and hasattr(ctypes.cdll.ntdll, "wine_get_version")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs Git on PATH")
# For tests in which the product need not run Git, as it cannot under Wine.
needs_any_git = pytest.mark.skipif(not (IS_WINE or shutil.which("git")), reason="needs Git")

_SETTINGS = [
    "user.name=Ada",
    "user.email=ada@example.com",
    "protocol.file.allow=always",
    # Or a commit leaves a process behind, which writes in .git while the test goes on.
    "maintenance.auto=false",
]


def git(*arguments, cwd=None):
    """Its output, as bytes. No settings of this machine or its user are read."""
    options = [part for setting in _SETTINGS for part in ("-c", setting)]
    command = ["git", *options, "--literal-pathspecs", *arguments]
    settings = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
    if IS_WINE:
        return _on_linux(command, Path(cwd or ".").absolute(), settings)
    done = subprocess.run(command, cwd=cwd, env=os.environ | settings, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def skip_before(*version):
    if tuple(map(int, re.findall(rb"\d+", git("--version"))[:2])) < version:
        pytest.skip(f"needs Git {'.'.join(map(str, version))}: see HUOBAN_GIT")


def _on_linux(command, cwd, settings):
    if home := os.environ.get("XDG_CONFIG_HOME"):
        settings["XDG_CONFIG_HOME"] = _linux_path(home)
    words = [_linux_path(word) if isinstance(word, Path) else word for word in command]
    words = ["env", "-C", _linux_path(cwd), *map("=".join, settings.items()), *words]
    with tempfile.TemporaryDirectory() as folder:
        out, err = (shlex.quote(f"{_linux_path(folder)}/{name}") for name in ("out", "err"))
        script = f"{shlex.join(words)} >{out} 2>{err}".encode()
        argv = (ctypes.c_char_p * 4)(b"/bin/sh", b"-c", script, None)
        status = ctypes.cdll.ntdll["__wine_unix_spawnvp"](argv, True)
        assert status == 0, Path(folder, "err").read_bytes()
        if "worktree" in command:
            _make_relative(cwd / command[-1], cwd)
        return Path(folder, "out").read_bytes()


def _make_relative(linked, main):
    """So that the pointer of a linked working tree means the same to Linux and to Windows."""
    target = os.path.relpath(main / ".git" / "worktrees" / linked.name, linked)
    (linked / ".git").write_bytes(f"gitdir: {Path(target).as_posix()}\n".encode())


def _linux_path(path):
    convert = ctypes.cdll.kernel32.wine_get_unix_file_name
    convert.restype = ctypes.c_char_p
    return convert(str(path)).decode()
