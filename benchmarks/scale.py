"""The server in large projects and long sittings."""

from collections import defaultdict
from itertools import count

from benchmarks import keystrokes
from benchmarks.bench import Bench
from benchmarks.client import Buffer, now
from benchmarks.commands import MOST_MEGABYTES
from benchmarks.keystrokes import KEY, completion, hover, restore, wrong_value
from benchmarks.report import (
    LATENCY_HEADER,
    SINGLE_HEADER,
    latency,
    ratio,
    ratio_header,
    single,
    table,
    verify,
)
from benchmarks.second_time import start_again, verify_hints

_LONGEST_SCAN_MS = 300_000

_LABELS = {
    wrong_value: "Edit to diagnostics",
    completion: "Edit, then completion",
    hover: "Edit, then hover",
}


def keystroke(bench: Bench) -> None:
    projects = bench.project(5_000), bench.project(100)
    with bench.our_server(projects[0]) as large, bench.our_server(projects[1]) as small:
        buffers = [Buffer(large, projects[0].flows[0]), Buffer(small, projects[1].flows[0])]
        large.wait(lambda: large.state == "ready")
        times = keystrokes.medians(buffers, [wrong_value, completion], 41)
    rows = (ratio(_LABELS[key], many, few, 1.5) for key, (many, few) in times.items())
    table("Keystrokes by size of project", ratio_header("5,000 files", "100 files"), rows)


def scan(bench: Bench) -> None:
    """Type, with a typist's pauses, until the server has read and then checked every file."""
    project = bench.project(50_000)
    times: dict[str, list[float]] = defaultdict(list)
    with bench.our_server(project) as client:
        buffer = Buffer(client, project.flows[0])
        verify(not buffer.diagnostics(), "diagnostics during the scan", buffer.diagnostics())
        milestones = {"Start to the open file's diagnostics": client.arrived}
        lines, megabytes = buffer.find(KEY), 0.0
        for turn in count():
            megabytes = max(megabytes, client.megabytes())
            phase = "checking" if client.state == "ready" else "reading"
            if phase == "checking":
                milestones.setdefault("Start to all files read", client.arrived)
                if not client.is_busy():
                    milestones["Start to all files checked"] = now()
                    break
            if now() - client.started > _LONGEST_SCAN_MS:
                milestones[f"**Given up** while still {phase}"] = now()
                break
            for key, label in _LABELS.items():
                times[f"{label}, while {phase}"].append(key(buffer, lines[turn % len(lines)]))
                restore(buffer)
                client.pause(0.1)
        megabytes = max(megabytes, client.megabytes())
        client.listen(0.1)
        verify_hints(client, project)
    rows = [latency(label, samples) for label, samples in times.items()]
    rows += (latency(label, [time - client.started], None) for label, time in milestones.items())
    table("Answering during the scan of 50,000 files", LATENCY_HEADER, rows)
    again, megabytes_again = start_again(bench, project)
    rows = [
        single("Most resident memory seen", megabytes, MOST_MEGABYTES, "MB"),
        single("Started again, until all its diagnostics are shown", again, None, "ms"),
        single("Resident memory then", megabytes_again, MOST_MEGABYTES, "MB"),
    ]
    table("The server with 50,000 files", SINGLE_HEADER, rows)


def endurance(bench: Bench) -> None:
    project, memory = bench.project(100), {}
    with bench.our_server(project) as client:
        buffer = Buffer(client, project.flows[0])
        buffer.diagnostics()
        lines, keys = buffer.find(KEY), list(_LABELS)
        for turn in range(1, 5_001):
            keys[turn % len(keys)](buffer, lines[turn % len(lines)])
            restore(buffer)
            if (edits := 2 * turn) in (1_000, 10_000):
                client.listen(0.5)
                memory[edits] = client.megabytes()
    row = ratio("Resident memory", memory[10_000], memory[1_000], 1.1, "MB")
    table("A long sitting", ratio_header("After 10,000 edits", "After 1,000"), [row])
