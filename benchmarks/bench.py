"""What the sections share: the programs, the pinned peers and the generated projects."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from functools import cached_property
from pathlib import Path

from benchmarks import projects
from benchmarks.client import Client
from benchmarks.projects import Project

NODE_PEERS = {"yaml-language-server": "1.25.0", "ajv-cli": "5.0.0"}
PYTHON_PEERS = {"check-jsonschema": "0.40.0"}
PEERS = Path(__file__).resolve().parent.parent / "build" / "peers"
OURS = os.path.join(sysconfig.get_path("scripts"), "huoban-lsp")

# yaml-language-server waits this long after an edit before it validates.
PEER_DELAY_MS = 200


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._projects: dict[int, Project] = {}

    def project(self, files: int) -> Project:
        if files not in self._projects:
            self._projects[files] = projects.newsroom(self.folder / f"files-{files}", files)
        return self._projects[files]

    @cached_property
    def schema(self) -> Path:
        path = self.folder / "huoban.schema.json"
        path.write_bytes(subprocess.check_output([OURS, "schema"]))
        return path

    @cached_property
    def peers(self) -> dict[str, str]:
        """The peers' programs by name, installed unless these versions are there already."""
        stamp, pins = PEERS / "installed.json", json.dumps(NODE_PEERS | PYTHON_PEERS)
        if not (stamp.exists() and stamp.read_text() == pins):
            _install_peers()
            stamp.write_text(pins)
        return {
            "yaml-language-server": str(PEERS / "node_modules/.bin/yaml-language-server"),
            "ajv-cli": str(PEERS / "node_modules/.bin/ajv"),
            "check-jsonschema": str(PEERS / "venv/bin/check-jsonschema"),
        }

    def our_server(self, project: Project, *, cached: bool = False) -> Client:
        return Client([OURS, "--stdio"], project.root, env=project.environment(cached=cached))

    def peer_server(self, project: Project) -> Client:
        # Both stores are on by default and would download catalogues. The server asks for these
        # settings before it uses either.
        settings = {
            "schemas": {self.schema.as_uri(): ["*.yaml"]},
            "schemaStore": {"enable": False},
            "kubernetesCRDStore": {"enable": False},
        }
        command = [self.peers["yaml-language-server"], "--stdio"]
        return Client(command, project.root, peer_settings={"yaml": settings})


def _install_peers() -> None:
    if not shutil.which("npm"):
        sys.exit("The peers need Node.js and npm.")
    print(f"Installing the peers in {PEERS}", file=sys.stderr)
    PEERS.mkdir(parents=True, exist_ok=True)
    (PEERS / "package.json").write_text(json.dumps({"private": True, "dependencies": NODE_PEERS}))
    pins = [f"{name}=={version}" for name, version in PYTHON_PEERS.items()]
    for command in (
        ["npm", "install", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"],
        [sys.executable, "-m", "venv", "venv"],
        [str(PEERS / "venv/bin/python"), "-m", "pip", "install", "--quiet", *pins],
    ):
        subprocess.run(command, cwd=PEERS, stdout=sys.stderr, check=True)
