"""The server beside yaml-language-server: keystrokes, memory and starting."""

from statistics import median

from benchmarks import keystrokes, projects
from benchmarks.bench import PEER_DELAY_MS, Bench
from benchmarks.client import Buffer
from benchmarks.keystrokes import completion, half_typed, hover, wrong_value
from benchmarks.report import Row, ratio, ratio_header, table

# By lines in the Flow: the limits for diagnostics, and for completion and hover.
_LIMITS = {100: (0.05, 0.5), 1_000: (0.05, 0.25), 10_000: (0.2, 0.1)}
_HEADER = ratio_header("huoban-lsp", "yaml-language-server")


def editor(bench: Bench) -> None:
    by_size = [_at_size(bench, lines) for lines in _LIMITS]
    rows = (row for same_measure in zip(*by_size, strict=True) for row in same_measure)
    table("Editing a Flow", _HEADER, rows)


def _at_size(bench: Bench, lines: int) -> list[Row]:
    project = projects.long_flow(bench.folder / f"lines-{lines}", lines)
    with bench.our_server(project) as ours, bench.peer_server(project) as peer:
        buffers = [Buffer(client, project.flows[-1]) for client in (ours, peer)]
        times = keystrokes.medians(buffers, [wrong_value, half_typed, completion, hover], 13)
        our_memory, peer_memory = ours.megabytes(), peer.megabytes()
    size, (diagnostics_limit, request_limit) = f"{lines:,} lines", _LIMITS[lines]
    rows = []
    for keystroke, name in (wrong_value, "Wrong value"), (half_typed, "Half-typed line"):
        label, (we, they) = f"{name} to diagnostics, {size}", times[keystroke]
        rows.append(ratio(label, we, they, diagnostics_limit))
        rows.append(ratio(f"{label}, less the peer's delay", we, they - PEER_DELAY_MS, None))
    for keystroke in completion, hover:
        we, they = times[keystroke]
        rows.append(ratio(f"Edit, then {keystroke.__name__}, {size}", we, they, request_limit))
    return [*rows, ratio(f"Resident memory, {size}", our_memory, peer_memory, 0.85, "MB")]


def start(bench: Bench) -> None:
    project = bench.project(50)
    flow = project.flows[0]
    text = keystrokes.with_mistake(flow.read_text("utf-8"))
    times: list[list[float]] = [[], []]
    for _round in range(8):
        for launch, samples in zip((bench.our_server, bench.peer_server), times, strict=True):
            with launch(project) as client:
                buffer = Buffer(client, flow, text)
                keystrokes.verify_flagged(buffer, buffer.find("//")[0], "first diagnostics")
                samples.append(client.arrived - client.started)
    # The first round only warms the disk's cache.
    we, they = (median(samples[1:]) for samples in times)
    rows = [
        ratio("Start to first diagnostic", we, they, 1.1),
        ratio("Start to first diagnostic, less the peer's delay", we, they - PEER_DELAY_MS, None),
    ]
    table("Starting, on a Flow with a mistake in a project of 50 files", _HEADER, rows)
