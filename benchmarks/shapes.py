"""Inputs with many of one thing, each with a command and the answer that it must give."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.projects import git

Files = dict[str, str]


class Shape(NamedTuple):
    """For a size n, the output has `sign` once for each of n things, or else `times` times.

    With `committed`, those files are in a Git commit before the others are written over them.
    """

    label: str
    n: int
    files: Callable[[int], Files]
    command: str
    status: int
    sign: str
    times: int | None = None
    committed: Callable[[int], Files] | None = None

    def write(self, root: Path, n: int) -> None:
        if self.committed:
            _write(root, self.committed(n))
            for command in "init -q", "add .", "commit -q -m before":
                git(root, *command.split())
        _write(root, self.files(n))

    def is_answered(self, n: int, status: int, output: str) -> bool:
        times = n if self.times is None else self.times
        return (status, output.count(self.sign)) == (self.status, times)


def _write(root: Path, files: Files) -> None:
    root.mkdir(exist_ok=True)
    for name, text in files.items():
        (root / name).write_bytes(text.encode())


def _many(n: int, text: str, separator: str = "") -> str:
    """Each copy has its number for `§`."""
    return separator.join(text.replace("§", str(number)) for number in range(n))


def _many_files(n: int, text: str) -> Files:
    return {f"file-{number}.yaml": text.replace("§", str(number)) for number in range(n)}


def _object(kind: str, name: str, spec: str) -> str:
    head = f"apiVersion: huoban.dev/v1alpha1\nkind: {kind}\nmetadata: {{name: {name}}}\n"
    return f"---\n{head}spec:\n{spec}"


def _skill(name: str = "baker") -> str:
    return _object("Skill", name, "  capabilities: [a.com/bake]\n  sideEffects: {declared: []}\n")


def _flow(stages: str, more: str = "") -> str:
    return _object("Flow", "loaf", f"{more}  stages:\n{stages}")


def _run(name: str = "monday", bindings: str = "    cook: {skillRef: baker}\n") -> str:
    return _object("Run", name, f"  flowRef: {{name: loaf}}\n  bindings:\n{bindings}")


def _policy(n: int, effect: str) -> Files:
    rule = f"  - {{effect: {effect}, when: {{capabilities: [a.com/task§]}}}}\n"
    return {"policy.yaml": _object("Policy", "rules", "  rules:\n" + _many(n, rule))}


def _project(flow: str, run: str = _run()) -> Files:
    return {"flow.yaml": flow, "run.yaml": run, "skill.yaml": _skill()}


_STAGE = "  - id: step-§\n    requires: {capability: a.com/bake, role: cook}\n"
_ONE_STAGE = _many(1, _STAGE)
_READS = "    inputs: [{name: a, from: {stageOutput: {stage: step-§, output: dough}}}]\n"
_HASHES = "flowSpecHash", "profileRefHash", "policyRefHash", "bindingHash", "inputBindingHash"
_STALE = "  snapshot:\n" + "".join(f"    {key}: sha256:{'0' * 64}\n" for key in _HASHES)


def _nested_aliases(n: int) -> Files:
    levels = "".join(
        f"        l{k}: &l{k} [{', '.join([f'*l{k - 1}'] * 10)}]\n" for k in range(1, 6)
    )
    value = (
        f"    notes:\n      type: object\n      value:\n        l0: &l0 {'x' * (n + 100)}\n{levels}"
    )
    return _project(_flow(_ONE_STAGE), f"{_run()}  inputBindings:\n{value}{_STALE}")


def _unusual_anchor(n: int) -> Files:
    return _project(_flow(_many(n, _STAGE)).replace("spec:", "spec: &a.b"), _run() + _STALE)


def _bad_names(n: int) -> Files:
    stages = _many(n, "  - {id: step-§, uses: pretzel-§}\n")
    return _many_files(n, _skill("Bad_Name_§")) | {"flow.yaml": _flow(stages)}


def _near_misses(n: int) -> Files:
    stages = _many(n, "  - {id: step-§, uses: bakr-§}\n")
    return {"flow.yaml": _flow(stages), "skills.yaml": _many(n, _skill("baker-§"))}


def _suppressed_flow(n: int) -> Files:
    stage = "  # huoban-lsp: ignore[duplicate-id]\n" + _STAGE.replace("§", "0")
    return _project(_flow(_many(n, stage)), "") | _many_files(n, _run("run-§") + _STALE)


def _misspelt_roles(n: int) -> Files:
    flow = _flow(_many(n, _STAGE.replace("cook", "cook-§")))
    return _project(flow, _run(bindings=_many(n, "    cok-§: {skillRef: baker}\n")))


def _crossing_wires(n: int) -> Files:
    givers = _many(n, _STAGE + "    outputs: [{name: dough, artifactType: text}]\n")
    return _project(_flow(givers + _many(n, _STAGE.replace("step", "late") + _READS)))


def _gates(n: int, required: str = "true") -> Files:
    checkpoint = f"  - {{after: step-§, type: humanApproval, required: {required}}}\n"
    return _project(_flow(_many(n, _STAGE), "  checkpoints:\n" + _many(n, checkpoint)))


def _one_line(n: int) -> Files:
    stages = _many(n, '{"id": "{{a}}-§", "uses": "pretzel"}', ", ")
    head = '"apiVersion": "huoban.dev/v1alpha1", "kind": "Flow", "metadata": {"name": "loaf"}'
    return {"flow.json": f'{{{head}, "spec": {{"stages": [{stages}]}}}}'}


def _one_flow(stage: str, last: str = "") -> Callable[[int], Files]:
    return lambda n: {"flow.yaml": _flow(_many(n, stage) + last), "skill.yaml": _skill()}


def _old_inputs(n: int) -> Files:
    inputs = _many(n, "  - name: in-§\n    type: artifactRef\n    required: false\n")
    return _project(_flow(_ONE_STAGE, "  inputs:\n" + inputs))


def _wide_data(n: int) -> Files:
    layer = f"  layers:\n  - name: style\n    data: {{rows: [{'{a: b}, ' * n}]}}\n"
    return {"profile.yaml": _object("Profile", "wide", layer)}


_LIMIT, _CLEAN, _UNKNOWN = "error[limit-exceeded]", "no problems", "error[unknown-object]"

SHAPES = [
    Shape(
        "Five levels of ten aliases to one string", 1_000, _nested_aliases, "check", 1, _LIMIT, 1
    ),
    Shape("Stages under the anchor `&a.b`", 5_600, _unusual_anchor, "check", 1, "[stale-snap", 5),
    Shape("Badly named Skills and unresolved names", 200, _bad_names, "check", 1, _UNKNOWN),
    Shape("Near-miss names", 400, _near_misses, "check", 1, "Did you mean `baker-"),
    Shape("Their fixes", 300, _near_misses, "check --output-format json", 1, '"unknown-object"'),
    Shape("Runs of a Flow with n suppressions", 150, _suppressed_flow, "check", 1, "spec` changed"),
    Shape(
        "`ignore` comments in a row",
        3_000,
        _one_flow("  # huoban-lsp: ignore[wrong-type]\n", _ONE_STAGE),
        "check",
        0,
        "hint[unused-suppression]",
    ),
    Shape(
        "Faulty stages",
        400,
        lambda n: _project(_flow(_many(n, _STAGE + _READS.replace("step", "stpe")))),
        "preflight run.yaml",
        1,
        "has no stage",
    ),
    Shape(
        "Full-width colons",
        500,
        _one_flow(
            "  - id: step-§\n    requires:\n      capability：a.com/bake\n      role: cook\n"
        ),
        "check --fix",
        0,
        _CLEAN,
        1,
    ),
    Shape("Values in the wrong case", 300, lambda n: _policy(n, "Deny"), "check --diff", 1, "\n+ "),
    Shape("Misspelt roles", 500, _misspelt_roles, "check", 1, "error[unknown-role]"),
    Shape("Findings on one line of JSON", 1_500, _one_line, "check", 1, _UNKNOWN),
    Shape(
        "Documents with a repeated key",
        600,
        lambda n: {"skills.yaml": _many(n, _skill("baker-§") + "  capabilities: []\n")},
        "check",
        1,
        "error[duplicate-key]",
    ),
    Shape(
        "Runs in one file",
        250,
        lambda n: _project(_flow(_many(n, _STAGE)), _many(n, _run("run-§"))),
        "lock .",
        0,
        " locked ",
    ),
    Shape("Earlier forms", 400, _old_inputs, "migrate --diff", 1, "+    objectKinds"),
    Shape(
        "Wires that cross",
        400,
        _crossing_wires,
        "graph run.yaml --output-format svg",
        0,
        "wire hue",
    ),
    Shape("Checkpoints", 800, _gates, "explain run.yaml", 0, "humanApproval"),
    Shape(
        "Checkpoints made optional",
        500,
        lambda n: _gates(n, "false"),
        "diff",
        0,
        "Loosens",
        committed=_gates,
    ),
    Shape(
        "Weakened rules",
        400,
        lambda n: _policy(n, "allow"),
        "diff",
        0,
        "no longer covers",
        committed=lambda n: _policy(n, "deny"),
    ),
    # The largest go last: on Linux a child's peak memory starts from this process's own.
    Shape("One line of `{`", 800_000, _one_flow("{", "\n"), "check", 1, "error[", 1),
    Shape("Mappings, to 990,000 nodes", 33_000, _wide_data, "check", 0, _CLEAN, 1),
]
