"""Headless Neovim, with the configuration that docs/editors.md gives."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_documented_configuration(tmp_path: Path) -> None:
    manual = (ROOT / "docs/editors.md").read_text(encoding="utf-8")
    (configuration,) = re.findall(r"^```lua\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    init = tmp_path / "init.lua"
    init.write_text(configuration, encoding="utf-8")

    project = shutil.copytree(ROOT / "vscode-extension/test/project", tmp_path / "活板 notes")
    (project / "huoban-lsp.toml").touch()
    neovim = shutil.which(os.environ.get("NEOVIM", "nvim"))
    assert neovim, "Neovim is missing: run `make test-editors`"

    result = subprocess.run(
        [neovim, "--headless", "-n", "-u", init, "-l", Path(__file__).with_name("neovim.lua")],
        cwd=project,
        env={"HOME": str(tmp_path), "PATH": str(Path(sys.executable).parent), "LANG": "C.UTF-8"},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    logs = [log.read_text(encoding="utf-8") for log in tmp_path.rglob("lsp.log")]
    assert result.returncode == 0, "\n".join([result.stderr, *logs])
