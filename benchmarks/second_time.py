"""Every command and the server, run again after one file has changed, beside ajv-cli's check."""

from statistics import median
from typing import NamedTuple

from ruamel.yaml import YAML

from benchmarks import projects
from benchmarks.bench import OURS, Bench
from benchmarks.client import Client
from benchmarks.commands import check_with, one_changed, run
from benchmarks.importing import write_skills
from benchmarks.objects import Json
from benchmarks.projects import Project
from benchmarks.report import ratio, ratio_header, table, verify

_ROUNDS = 5
_ONE_OBJECT = 0.35
_SERVER = "The server, until all its diagnostics are shown"


class _Command(NamedTuple):
    """A right answer has this status, and all the `expected` texts."""

    label: str
    words: list[str]
    expected: list[str]
    limit: float | None = None
    status: int = 0


def second_time(bench: Bench) -> None:
    for files in 50, 5_000:
        project = projects.newsroom(bench.folder / f"again-{files}", files)
        write_skills(project.root, 1)
        project.commit()
        commands = _commands(project)
        times: dict[str, list[float]] = {command.label: [] for command in commands}
        starts, peer = [], []
        # The first round only fills the cache.
        for _round in range(1 + _ROUNDS):
            peer.append(check_with(bench, "ajv-cli", project, cached=True).time)
            for command in commands:
                with one_changed(project):
                    times[command.label].append(_time(command, project))
            with one_changed(project):
                starts.append(start_again(bench, project)[0])
        base = median(peer[1:])
        rows = [ratio(c.label, median(times[c.label][1:]), base, c.limit) for c in commands]
        rows.append(ratio(_SERVER, median(starts[1:]), base, 1.2))
        title = f"The second time, after one of {files:,} files changed"
        table(title, ratio_header("huoban-lsp", "ajv-cli"), rows)


def _time(command: _Command, project: Project) -> float:
    outcome = run([OURS, *command.words], project, cached=True)
    is_right = all(text in outcome.output for text in command.expected)
    verify(is_right and outcome.status == command.status, command.label, outcome.output[-2000:])
    if command.words[0] in ("lock", "import"):
        project.git("checkout", "-q", ".")
        project.git("clean", "-qfd")
    return outcome.time


def start_again(bench: Bench, project: Project) -> tuple[float, float]:
    """The time until the last diagnostic has come, and the server's memory once it is idle."""
    with bench.our_server(project, cached=True) as client:
        client.wait(lambda: len(client.diagnostics) >= len(project.drafts))
        time = client.arrived - client.started
        client.settle()
        client.listen(0.01)
        verify_hints(client, project)
        return time, client.megabytes()


def verify_hints(client: Client, project: Project) -> None:
    shown = {
        uri: [diagnostic["code"] for diagnostic in latest["diagnostics"]]
        for uri, latest in client.diagnostics.items()
        if latest["diagnostics"]
    }
    expected = {draft.as_uri(): ["missing-snapshot"] for draft in project.drafts}
    verify(shown == expected, "the server's diagnostics", shown)


def _commands(project: Project) -> list[_Command]:
    path, flow = list(project.live_runs.items())[-1]
    name, draft, profile = f"Run/{path.stem}", max(project.drafts), "Profile/desk-0-style-0"
    spec = YAML(typ="safe").load(path)["spec"]
    hashes = [spec["snapshot"][key] for key in ("flowSpecHash", "bindingHash", "inputBindingHash")]
    as_json = ["--output-format", "json"]
    return [
        _Command("`check`", ["check"], [project.verdict], 0.4),
        _Command("`check`, as JSON with fixes", ["check", *as_json], [draft.name, hashes[0]]),
        _Command("`check --diff`", ["check", "--diff"], []),
        _Command("`diff`", ["diff"], [project.flows[-1].stem, "1 harmless"], 0.5),
        _Command("`explain` of the project", ["explain"], [name, draft.stem], 0.5),
        _Command("`explain` of a Run", ["explain", name], [flow.stem], _ONE_OBJECT),
        _Command("`preflight` of a Run", ["preflight", name], ["`dryRun` passes"], _ONE_OBJECT),
        _Command("`preflight` of every Run", ["preflight"], [name, "blocked"], status=1),
        _Command("`lock` of a Run", ["lock", str(draft)], ["Locked"], _ONE_OBJECT),
        _Command("`lock --check` of every Run", ["lock", "--check"], [draft.stem], status=1),
        _Command("`graph` of a Run", ["graph", name], [path.stem, "example.com/"], _ONE_OBJECT),
        _Command("`print` of a Flow", ["print", str(flow), *_as_flags(spec)], hashes, _ONE_OBJECT),
        _Command("`new Run`", ["new", "Run", "next", "--flow", flow.stem], ["bindings:"]),
        _Command("`derive policy`", ["derive", "policy", profile], ["requireApproval"]),
        _Command("`export`", ["export", profile], ["# Agent instructions"]),
        _Command("`import` of a skill", ["import", "skills"], ["Made 1 Adapter"]),
        _Command("`review`", ["review"], ["Nothing awaits review."]),
        _Command("`migrate --diff`", ["migrate", "--diff"], ["Nothing to migrate."]),
        _Command("`explain` of a field", ["explain", "Flow.spec"], ["`stages`"]),
        _Command("`guide`", ["guide"], ["huoban-lsp check"]),
        _Command("`rule`", ["rule", "unknown-object"], ["# unknown-object"]),
        _Command("`schema`", ["schema"], ['"$schema"']),
        _Command("`completion`", ["completion", "bash"], ["preflight"]),
    ]


def _as_flags(spec: Json) -> list[str]:
    """The flags of `print` for the bindings and inputs of a Run."""
    flags = ["--run-name", "printed"]
    for role, binding in spec["bindings"].items():
        for flag, target in ("--bind", binding), ("--fallback", binding.get("fallback", {})):
            for key in target.keys() - {"fallback"}:
                flags += flag, f"{role}={key.removesuffix('Ref')}:{target[key]}"
    for name, binding in spec["inputBindings"].items():
        flags += "--input", f"{name}=file:{binding['contentRef']['path']}"
    return flags
