"""Projects in memory, written as one marked-up string.

#- flow.yaml                  starts a file; the first is main.yaml unless it is named
    on: stage.done
#       ^^^^^^^^^^ unknown-event           announces a finding on the line above
    role: wri$0               marks the cursor
"""

import hashlib
import os
import re
from pathlib import Path
from textwrap import dedent

from huoban_lsp.edits import proof
from huoban_lsp.ide.completion import complete
from huoban_lsp.project.index import CoveredFile, Membership, NoDigest, Project, Standing
from huoban_lsp.project.source import SUFFIXES, from_bytes
from huoban_lsp.rules.checker import Checker
from huoban_lsp.text import apply_edits

REPOSITORY = Path(__file__).parent.parent
NEWSROOM = REPOSITORY / "examples" / "newsroom"
FLOW = "flows/publish-article.yaml"
RUN = "runs/harbour-feature.yaml"
ROOT = "/project"
OWN = Membership()
BORROWED = Membership(Standing.BORROWED, source_root="/library")

_CARETS = re.compile(r"#( *)(\^+) ([a-z-]+)(?: (error|warning|hint))?(?:: (.*))?")


def head(kind, name):
    return f"apiVersion: huoban.dev/v1alpha1\nkind: {kind}\nmetadata: {{name: {name}}}\n"


def _name_of(path):
    """On Windows, the product joins the paths of new files with backslashes."""
    return path.replace(os.sep, "/").removeprefix(f"{ROOT}/")


class Memory:
    """A project whose disk is the mapping `files`."""

    def __init__(self, files, levels=None):
        self.files = {}
        self.project = Project(ROOT, MemoryDisk(self.files))
        self.checker = Checker(self.project, levels or {})
        for name, text in files.items():
            self.write(name, text)

    def write(self, name, text, membership=OWN):
        self.files[name] = text
        path = f"{ROOT}/{name}"
        touched = set(self.project.keys_of_paths([name]))
        if name.endswith(SUFFIXES):
            touched |= self.project.put(path, from_bytes(path, self._bytes(name)), membership)
        self.checker.invalidate(touched, [path])

    def edit(self, name, old, new):
        assert old in self.files[name]
        self.write(name, self.files[name].replace(old, new, 1))
        return self

    def apply(self, name, edits):
        self.write(name, apply_edits(self.files[name], edits))

    def apply_changes(self, *changes):
        for change in changes:
            self.write(_name_of(change.file.path), change.text)

    def apply_fix(self, name, fix):
        self.apply_changes(proof.approve_fix(self.source(name).documents, fix))
        self._create(fix.create)

    def apply_offer(self, offered):
        self.apply_changes(*offered.changes(self.project))
        self._create(offered.fix.create)

    def _create(self, new):
        if new:
            self.write(_name_of(new.path), new.text)

    def source(self, name):
        path = f"{ROOT}/{name}"
        return self.project.sources.get(path) or from_bytes(path, self._bytes(name))

    def document(self, name, index=0):
        return self.source(name).documents[index]

    def at(self, name, marked):
        """The document and offset of the `$0` in an excerpt of a file."""
        offset = self.files[name].index(marked.replace("$0", "")) + marked.index("$0")
        return self.source(name).document_at(offset), offset

    def findings(self):
        found = [
            (name, f) for name in self._reported() for f in self.checker.findings(f"{ROOT}/{name}")
        ]
        assert not self.checker.crashed
        return found

    def _reported(self):
        return [
            n for n in self.files if self.project.standing(f"{ROOT}/{n}") is not Standing.BORROWED
        ]

    def rules(self):
        return sorted(finding.rule for _name, finding in self.findings())

    def complete(self, name, text):
        """Completion at the `$0` of a file's new text."""
        self.write(name, text.replace("$0", ""))
        return complete(self.project, self.source(name), text.index("$0"))

    def _bytes(self, name):
        return self.files[name].encode(errors="surrogateescape")


class MemoryDisk:
    def __init__(self, files):
        self.files = files

    def at(self, _root):
        return self

    def file_at(self, path):
        return f"{ROOT}/{path}" if path in self.files else None

    def digest(self, path):
        if path not in self.files:
            return NoDigest.MISSING
        return (
            "sha256:"
            + hashlib.sha256(self.files[path].encode(errors="surrogateescape")).hexdigest()
        )

    def real_folder(self, folder):
        return folder

    def markdown(self, path):
        return self.files.get(path)

    def is_remote(self, _path):
        return False

    def is_lost(self, path):
        return not (self.exists(path) or path.startswith(("/", "..", "~")))

    def source_hash(self, path):
        return self.digest(path) if path in self.files else None

    def covered_files(self, path):
        hash = self.source_hash(path)
        return [CoveredFile(path.rpartition("/")[2], hash, "-", self.file_at(path))] if hash else []

    def exists(self, path):
        path = _name_of(path)
        return any(f"{name}/".startswith(f"{path}/") for name in self.files)

    def listing(self, folder):
        inside = (name[len(folder) :] for name in self.files if name.startswith(folder))
        return sorted({re.match("[^/]*/?", name)[0] for name in inside})


def newsroom_files():
    paths = sorted(filter(Path.is_file, NEWSROOM.rglob("*")))
    return {p.relative_to(NEWSROOM).as_posix(): p.read_text(encoding="utf-8") for p in paths}


def newsroom():
    return Memory(newsroom_files())


def unmark(marked):
    """The files of a marked-up string, and the findings that it announces.

    A line `@Kind name` stands for an object's `apiVersion`, `kind` and `metadata`.
    """
    files, expected, name = {}, [], "main.yaml"
    for line in dedent(marked).strip("\n").split("\n"):
        if line.startswith("#- "):
            name = line[3:]
        elif carets := _CARETS.fullmatch(line):
            start = files[name].rfind("\n", 0, -1) + 1 + carets.start(2)
            expected.append((name, start, start + len(carets[2]), *carets.group(3, 4, 5)))
        else:
            text = head(*line[1:].split()) if line.startswith("@") else line + "\n"
            files[name] = files.get(name, "") + text
    return files, expected


def check(marked, levels=None):
    """Every finding must be announced, with its exact span, under both line endings."""
    files, expected = unmark(marked)
    memory = Memory(files, levels)
    found = memory.findings()

    def show(name, start, end, rule):
        return name, files[name].count("\n", 0, start) + 1, start, files[name][start:end], rule

    assert sorted(show(name, f.start, f.end, f.rule) for name, f in found) == sorted(
        show(*announced[:4]) for announced in expected
    ), [finding.message for _name, finding in found]
    for name, start, _end, rule, severity, words in expected:
        same = [f for n, f in found if (n, f.start, f.rule) == (name, start, rule)]
        assert any(severity in (None, f.severity) and (words or "") in f.message for f in same), (
            same
        )
    crlf = {n: t.replace("\n", "\r\n") if n.endswith(SUFFIXES) else t for n, t in files.items()}
    assert Memory(crlf, levels).rules() == memory.rules()
    return memory
