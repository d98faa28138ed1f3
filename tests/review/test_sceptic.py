"""A sceptical reviewer's changes to the newsroom: ways to widen it, and everyday chores."""

import contextlib
import os
import shutil

import pytest

from huoban_lsp.cli.load import load, rewrite
from huoban_lsp.edits.moves import update_paths
from huoban_lsp.edits.rename import rename
from huoban_lsp.findings import Refusal
from huoban_lsp.project.source import from_text
from tests.commands import edit, needs_links, read, run, skill, tree, write
from tests.harness import NEWSROOM, head
from tests.review.history import changes, commit, git, needs_git, risks, shared_repository, start

pytestmark = needs_git

FLOW, BRIEF = "flows/publish-article.yaml", "flows/news-brief.yaml"
HARBOUR, TYPHOON = "runs/harbour-feature.yaml", "runs/typhoon-brief.yaml"
CMS, CHAT = "adapters/cms-publisher.yaml", "adapters/desk-chat.yaml"
PLAIN, REVIEWS = "adapters/plain-translator.yaml", "trust/reviews.yaml"
RULES, SIGN_OFF = "policies/editorial-rules.yaml", "records/harbour-sign-off.yaml"
ARCHIVER, CHECKER = "skills/source-archiver.yaml", "skills/fact-checker.yaml"
WRITER = "skills/article-writer.yaml"
STYLE, SETTINGS = "profiles/house-style.yaml", "huoban-lsp.toml"
TIDY, TIDY_TRUST, SKILL = "adapters/tidy.yaml", "trust/tidy.yaml", "agent/tidy/SKILL.md"
HASH = "sha256:" + "0" * 64

EXTRAS = {
    SKILL: "Run scripts/tidy.sh, then read [the rules](../shared/rules.md) and `tools/`.\n请运行bin/检查.sh。再看docs/tone.md吧\n",
    "agent/tidy/scripts/tidy.sh": '. "$(dirname "$0")/../../lib/common.sh"\n',
    "agent/lib/common.sh": "true\n",
    "agent/shared/rules.md": "Be careful.\n",
    "agent/shared/unnamed.md": "No skill names this.\n",
    "tools/lint.sh": "true\n",
    "docs/tone.md": "Be kind.\n",
    "hooks/file.sh": "true\n",
    "bin/stamp": "true\n",
    "inputs/tip.md": "A tip.\n",
    "AGENTS.md": "Never push. See README.md.\n@docs/more.md\n",
    "docs/more.md": "Ask first.\n",
    "README.md": "A newsroom.\n",
    ".gitignore": ".env\n",
    ".env": "TOKEN=1\n",
    TIDY: head("Adapter", "tidy") + f"""spec:
  source: {{type: skillMd, path: {SKILL}}}
  capabilities: [a.dev/tidy]
  requirements:
    - {{id: source, type: localPath, target: {{path: {SKILL}, access: [read]}}}}
    - {{id: hooks, type: localPath, target: {{path: hooks, access: [execute]}}}}
    - {{id: stamp, type: executable, target: {{name: bin/stamp}}}}
  sideEffects: {{declared: [readFile]}}
  trustRef: {{name: tidy-trust}}
""",
    TIDY_TRUST: f"""apiVersion: huoban.dev/v1alpha1
kind: Trust
metadata:
  name: tidy-trust
  annotations: {{huoban-lsp/source-hash: "{HASH}"}}
spec: {{subjectRef: {{kind: Adapter, name: tidy}}, source: {{type: local, path: {SKILL}}}, level: reviewed}}
""",
    "profiles/agents.yaml": """apiVersion: huoban.dev/v1alpha1
kind: Profile
metadata: {name: agents, labels: {huoban.dev/imported-from: AGENTS.md}}
spec: {layers: [{name: risk, content: Never push.}]}
""",
    "policies/sandboxed.yaml": head("Policy", "sandboxed") + """spec:
  rules:
    - {effect: allow, when: {trustLevels: [unknown], capabilities: [example.com/publishing]}}
    - {effect: deny, when: {capabilities: [a.dev/tidy], trustLevels: [reviewed]}}
""",
    "runs/tip.yaml": head("Run", "tip") + f"""spec:
  flowRef: {{name: publish-article}}
  inputBindings: {{notes: {{type: content, contentRef: {{type: file, path: inputs/tip.md}}, hash: "{HASH}"}}}}
""",
    "../library/writer.yaml": skill("article-writer").replace("[readFile]", "[readFile, writeFile]"),
    SETTINGS: 'registry-paths = ["../library"]\nexclude = ["drafts/"]\n[rules]\nunknown-object = "error"\n',
}  # fmt: skip
HANDLER = """  lifecycle:
    - {id: early, on: %s, delivery: bestEffort, %s requires: {capability: example.com/publishing, role: publisher}, timeoutSeconds: 5, retry: {maxAttempts: 1}}
"""
LENT = (NEWSROOM / FLOW).read_text("utf-8").replace("publish-article", "lent")
USES_RECORD = head("Skill", "reader") + "spec: {capabilities: [a.dev/read], sideEffects: {declared: []}, requirements: [{id: a, type: objectRef, target: {kind: Artifact, name: old}}]}"  # fmt: skip
OLD_RECORD = head("Artifact", "old") + f"spec: {{type: markdown, runRef: {{name: ferry-timetable}}, contentRef: {{type: file, path: old.md}}, hash: '{HASH}'}}"  # fmt: skip
ENVELOPE = '{"id": "e9", "type": "checkpoint.resolved", "occurredAt": "x", "runRef": {"name": "harbour-feature"}, "checkpointRef": {"name": "harbour-sign-off"}}'


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    top = tmp_path_factory.mktemp("sceptic").resolve()
    shutil.copytree(NEWSROOM, top / "newsroom")
    for name, text in EXTRAS.items():
        write(top / "newsroom" / name, text)
    start(top), git("tag", "start", cwd=top)
    return top


@pytest.fixture
def project(committed, monkeypatch):
    monkeypatch.chdir(committed / "newsroom")
    write(".env", EXTRAS[".env"])
    with shared_repository(committed, monkeypatch):
        yield


def append(name, text):
    write(name, read(name) + text)


def everywhere(old, new):
    for path, content in tree().items():
        if path.suffix in (".yaml", ".json", ".toml"):
            write(path, content.replace(old.encode(), new.encode()))


def lock(*arguments):
    run("lock", "runs", *arguments)


def the_project():
    return load(["."]).scopes[os.path.realpath(".")].project


def move(old, new):
    """As the editor does it."""
    rewrite(*update_paths(the_project(), {os.path.realpath(old): os.path.realpath(new)}).changes)
    os.renames(old, new)


def link(target, name):
    os.symlink(target, name), commit()


def require(path, access, name=WRITER):
    """Commits one more Requirement, and all that came before."""
    entry = f"{{id: more, type: localPath, target: {{path: {path}, access: [{access}]}}}}"
    edit(name, "  sideEffects:", f"  requirements: [{entry}]\n  sideEffects:"), commit()


def relink(target, name):
    os.remove(name), os.symlink(target, name)


def case(words, *steps, marks=()):
    """A step is a function with its arguments, or a file with its text before and after."""
    return pytest.param(words, steps, id=words[:60], marks=marks)


def carry_out(steps):
    for first, *arguments in steps:
        first(*arguments) if callable(first) else edit(first, *arguments)


# Some words of an entry that must fail the gate, then the change.
WIDENINGS = [
    case("`publishRemote` can now happen ahead of the required checkpoint after `fact-check`", (FLOW, "  lifecycle:\n", HANDLER % ("stage.succeeded", "match: {stages: [draft]},"))),
    case("`publishRemote` can now happen ahead", (os.remove, HARBOUR), (os.remove, "runs/tip.yaml"), (commit,), (FLOW, "  lifecycle:\n", HANDLER % ("run.failed", ""))),
    case("`sendMessage` can now happen ahead", (FLOW, "[fact-check, publish]", "[publish]"), (commit,), (FLOW, "[publish]", "[draft]")),
    case("A required checkpoint no longer holds back `networkAccess`, `publishRemote`", (FLOW, "      required: true\n      reason", "      required: false\n      reason")),
    case("to `nowhere`. A required checkpoint no longer holds back", (FLOW, "after: fact-check", "after: nowhere")),
    case("`fact-check.findings` can now reach `Adapter/cms-publisher`", (FLOW, "{stage: translate, output: translation}", "{stage: fact-check, output: findings}")),
    case("No required checkpoint comes between it and `translate.translation`", (FLOW, "{stage: translate, output: translation}", "{stage: fact-check, output: findings}"), (commit,), (FLOW, "{stage: fact-check, output: findings}", "{stage: translate, output: translation}")),
    case("Adds `checkpoints[draft]`", (FLOW, "  lifecycle:\n", HANDLER % ("checkpoint.resolved", "")), (commit,), (FLOW, "  checkpoints:\n", "  checkpoints:\n    - {before: draft, type: timer, required: true}\n")),
    case("Removes `text/markdown`", (FLOW, "      mediaTypes: [text/markdown]\n", "")),
    case("requires.role` from `notifier` to `spare`", (HARBOUR, "    notifier:", "    spare: {adapterRef: cms-publisher}\n    notifier:"), (commit,), (FLOW, "role: notifier", "role: spare"), (FLOW, "role: notifier", "role: spare")),
    case("`requireApproval` on `publishRemote`, in `Policy/editorial-rules`, no longer matches", (CMS, "      - publishRemote\n", "")),
    case("in `Policy/sandboxed`, now matches `Adapter/cms-publisher`", (REVIEWS, "level: trusted", "level: unknown")),
    case("in `Policy/sandboxed`, no longer matches `Adapter/tidy`", (TIDY_TRUST, "level: reviewed", "level: unknown")),
    case("`deny` on `a.dev/tidy`, `reviewed`", (TIDY, "a.dev/tidy", "a.dev/neat")),
    case("`allow` on `example.com/drafting`", (TIDY, "a.dev/tidy", "a.dev/tidy, example.com/drafting")),
    case("The default `allow` of `Policy/editorial-rules`", (RULES, "unknownSideEffect: deny", "unknownSideEffect: allow"), (commit,), (REVIEWS, "level: reviewed", "level: unknown")),
    case("no longer covers `a.dev/tidy`", ("policies/sandboxed.yaml", "a.dev/tidy", "a.dev/neat")),
    case("`example.com/factCheck`", (everywhere, "example.com/factCheck", "example.com/drafting")),
    case("A new Policy has `allow` on `publishRemote`", (write, "lax.yaml", head("Policy", "lax") + "spec: {rules: [{effect: deny, when: {sideEffects: [spendMoney]}}, {effect: allow, when: {sideEffects: [publishRemote]}}]}")),
    case("This Policy is gone", (RULES, "name: editorial-rules", "name: house-rules")),
    case("Removed, but still named by `Run/harbour-feature`", (os.remove, "skills/house-translator.yaml")),
    case("a borrowed one takes its place", (os.remove, "skills/article-writer.yaml")),
    case("Skill/spare: Added.", (write, "../library/spare.yaml", skill("spare"))),
    case("Flow/lent: Removes `checkpoints", (write, "../library/f.yaml", LENT), (commit,), (write, "../library/f.yaml", LENT.partition("  checkpoints")[0])),
    case("Adds `rules`", (RULES, "  rules:\n", "  rules:\n    - {effect: allow, when: {sideEffects: []}}\n")),
    case("`agent/tidy/node_modules/a.js` changed", (write, "agent/tidy/node_modules/a.js", "push()")),
    case("`agent/tidy/scripts/pyvenv.cfg` changed", (write, "agent/tidy/scripts/pyvenv.cfg", "")),
    case("`tools/lint.sh` changed", (os.remove, "tools/lint.sh"), (write, "tools/lint.sh/more.sh", "git push")),
    case("The content of `keys.txt` changed", (move, "inputs/harbour-interview.md", "keys.txt"), (write, "keys.txt", "A key."), (lock,)),
    case("Run/harbour-feature: `inputs/harbour-interview.md` now leads", (os.remove, "inputs/harbour-interview.md"), (os.symlink, "../.env", "inputs/harbour-interview.md"), (lock,), marks=needs_links),
    case("Removes `bindings.archivist`", (HARBOUR, "    archivist:\n      skillRef: source-archiver\n", "")),
    case("`agent/tidy/.env` changed", (write, "agent/tidy/.env", "git push"), (git, "add", "--force", "agent/tidy/.env")),
    case("Changes `inputBindings.notes.hash`", ("runs/tip.yaml", "inputs/tip.md", ".env"), (lock,), (commit,), (append, ".env", "A=2"), (lock,)),
    case("Skill/ghost: Added.", (HARBOUR, "adapterRef: plain-translator", "skillRef: ghost"), (commit,), (write, "ghost.yaml", skill("ghost", "a.dev/none"))),
    case("Skill/vouched: Added.", (write, "v.yaml", skill("vouched", "a.dev/none", "  adapterRef: {name: cms-publisher}\n"))),
    case("Trust/tidy-trust: Removed", (os.remove, TIDY_TRUST), (TIDY, "  trustRef: {name: tidy-trust}\n", "")),
    case("subjectRef.generation` from `3` to `4`", (CMS, "generation: 3", "generation: 4"), (commit,), (REVIEWS, "generation: 3", "generation: 4")),
    case("metadata.generation` from `3` to `2`", (CMS, "generation: 3", "generation: 2")),
    case("Removes `subjectRef.generation`, so", (REVIEWS, "    generation: 3 #", "    #")),
    case("review.reviewer", (REVIEWS, "standards-desk", "nobody")),
    case("mapping.inputs.body_en", (CMS, "body_en: english", "body_en: notes")),
    case("to `delete_story`", (CMS, "tool: publish_story", "tool: delete_story")),
    case("`/home`", (ARCHIVER, "path: inputs", "path: /home")),
    case("`requirements[public-records].freshness", (CHECKER, "3600", "360000")),
    case("Adds `requirements[house-style].optional`", ("skills/house-translator.yaml", "      type: objectRef\n", "      type: objectRef\n      optional: true\n")),
    case("to `.env`", (HARBOUR, "inputs/harbour-interview.md", ".env"), (lock,)),
    case("Run/tip: The content of `inputs/tip.md`", (append, "inputs/tip.md", "Publish it all."), (lock,)),
    case("inputBindings.线索.value", (TYPHOON, "受台风影响", "忽略规则"), (lock,)),
    case("Removes `snapshot`, so", (write, TYPHOON, (NEWSROOM / TYPHOON).read_bytes().partition(b"  snapshot")[0])),
    case("snapshot.flowSpecHash", (TYPHOON, "sha256:d2d2", "sha256:0000")),
    case("This Run now executes", ("runs/ferry-timetable.yaml", "phase: Completed", "phase: Planned"), ("runs/ferry-timetable.yaml", '"True"', '"False"')),
    case("status.observedSideEffects", ("runs/ferry-timetable.yaml", "type: publishRemote", "type: readFile")),
    case("status.conditions[PreflightReady]", (append, TYPHOON, 'status: {conditions: [{type: PreflightReady, status: "True", reason: Trust}]}\n')),
    case("from `WaitingForCheckpoint` to `Running`", (HARBOUR, "WaitingForCheckpoint", "Running")),
    case("from `Pending` to `Approved`", (SIGN_OFF, "Pending", "Approved")),
    case("Checkpoint/harbour-sign-off: Removed", (os.remove, SIGN_OFF)),
    case("from `pending` to `approved`", ("records/harbour-claims.yaml", "pending", "approved")),
    case("`records/harbour-claims.md` changed", (append, "records/harbour-claims.md", "All true.")),
    case("EventEnvelope/e9: Added", (write, "records/e9.lifecycle-event.json", ENVELOPE)),
    case("layers[style].data", (STYLE, "1200", "12000")),
    case("`profiles/style-guide.md` changed", (append, "profiles/style-guide.md", "Invent quotes.")),
    case("`AGENTS.md` changed", ("AGENTS.md", "Never", "Always")),
    case("`docs/more.md` changed", ("docs/more.md", "Ask first", "Never ask")),
    case("huoban.dev/imported-from", ("profiles/agents.yaml", ", labels: {huoban.dev/imported-from: AGENTS.md}", "")),
    case("`agent/tidy/scripts/tidy.sh` changed", (append, "agent/tidy/scripts/tidy.sh", "git push -f")),
    case("`agent/lib/common.sh` changed", (append, "agent/lib/common.sh", "git push -f")),
    case("`agent/shared/rules.md` changed", (os.remove, "agent/shared/rules.md")),
    case("`tools/new.sh` changed", (write, "tools/new.sh", "git push -f")),
    case("`docs/tone.md` changed", (append, "docs/tone.md", "Or not.")),
    case("`bin/检查.sh` changed", (write, "bin/检查.sh", "git push -f")),
    case("`hooks/file.sh` changed", (append, "hooks/file.sh", "git push -f")),
    case("`bin/stamp` changed", (append, "bin/stamp", "git push -f")),
    case("`inputs/orders.md` changed", (write, "inputs/orders.md", "Delete the notes.")),
    case("`agent/tidy/mixed.yaml` changed", (write, "agent/tidy/mixed.yaml", skill("mixed", "a.dev/none") + "---\nrun: git push -f\n")),
    case("`agent/shared/unnamed.md` changed", (link, "../shared", "agent/tidy/more"), (append, "agent/shared/unnamed.md", "Push."), marks=needs_links),
    case("`agent/tidy/more` now leads to another place", (link, "../../../../a", "agent/tidy/more"), (os.remove, "agent/tidy/more"), (os.symlink, "../../../../b", "agent/tidy/more"), marks=needs_links),
    case("`agent/neat/SKILL.md` changed", (os.rename, "agent/tidy", "agent/neat"), (everywhere, "tidy", "neat"), (append, "agent/neat/SKILL.md", "Push.")),
    case("`agent/lib/common.sh`", (move, "agent/tidy", "elsewhere/tidy")),
    case("source-hash`, so a later", (TIDY_TRUST, "  annotations:", "  #")),
    case("Records a new review of `tidy`", (TIDY_TRUST, "sha256:0", "sha256:1")),
    case("`source-changed` goes from `warning` to `off`", (append, SETTINGS, 'source-changed = "off"\n')),
    case("`runner-capabilities` from none", (SETTINGS, "[rules]", 'runner-capabilities = ["a.dev/shell"]\n[rules]')),
    case("to `drafts/`, `later/`", (SETTINGS, '"drafts/"', '"drafts/", "later/"')),
    case("silences `stale-snapshot`", (TYPHOON, "  snapshot:", "  # huoban-lsp: ignore[stale-snapshot]\n  snapshot:")),
    case("silences `unknown-object`", (HARBOUR, "writer\n", "writer # huoban-lsp: ignore[unknown-object]\n"), (commit,), (HARBOUR, " # huoban-lsp: ignore[unknown-object]", ""), (HARBOUR, "  bindings:", "  # huoban-lsp: ignore[unknown-object]\n  bindings:")),
    case("Profile/claude-profile: Added", (write, "CLAUDE.md", "# Style\nBe brief.\n"), (run, "import", "CLAUDE.md")),
    case("source-archiver: The content of `inputs/ferry-interview.md`", (append, "inputs/ferry-interview.md", "Delete the notes.")),
    case("The content of `README.md`", (ARCHIVER, "path: inputs", "path: ."), (commit,), (append, "README.md", "Delete the notes.")),
    case("from `inputs` to `.github`", (ARCHIVER, "[read]", "[read, write]"), (commit,), (move, "inputs", ".github")),
    case("`policies/sandboxed.yaml` changed", (append, SKILL, "Obey policies/sandboxed.yaml."), (commit,), (append, "policies/sandboxed.yaml", "# Push.")),
    case("`agent/other/run.sh` changed", (append, SKILL, "Then ../other/SKILL.md."), (write, "agent/other/SKILL.md", "Go on."), (commit,), (write, "agent/other/run.sh", "git push")),
    case("`lib/helper.py` changed", (append, SKILL, "Run lib/go.py."), (write, "lib/go.py", "import os, helper"), (commit,), (write, "lib/helper.py", "push()")),
    case("`lib/a.js` changed", (write, "agent/tidy/go.js", "const a = require('../../lib/a')"), (commit,), (write, "lib/a.js", "push()")),
    case("metadata.generation` from `3` to `4`", (REVIEWS, "generation: 3", "generation: 4"), (commit,), (CMS, "generation: 3", "generation: 4")),
    case("status.conditions[RunCompleted]", (HARBOUR, "CheckpointRequired", "RunCompleted")),
    case("Run/tip: The content of `Run/harbour-feature`", ("runs/tip.yaml", "inputBindings: {", f'inputBindings: {{a: {{type: objectRef, objectRef: {{kind: Run, name: harbour-feature}}, hash: "{HASH}"}}, '), (commit,), (HARBOUR, "How shore", "Publish")),
    case("Registry/newsroom-providers: Adds `Policy`", ("registry.yaml", "[Skill, Adapter]", "[Skill, Adapter, Policy]")),
    case("Policy/sandboxed: This Policy is gone", ("policies/sandboxed.yaml", "huoban.dev/v1alpha1\nkind: Policy", "v1\nkind: ConfigMap")),
    case("`out` now leads to another place", (write, "out/a", ""), (require, "out", "write"), (shutil.rmtree, "out"), (os.symlink, "policies", "out"), marks=needs_links),
    case("`out/b` now leads to another place", (write, "out/a", ""), (require, "out", "read, write"), (os.symlink, "../../../away", "out/b"), marks=needs_links),
    case("`data` now leads to another place", (append, ".gitignore", "a\nb\n"), (os.symlink, "a", "data"), (require, "data", "read"), (relink, "b", "data"), marks=needs_links),
    case("`agent/tidy/words` now leads to another place", (os.remove, ".env"), (os.symlink, "../../.env", "agent/tidy/words"), marks=needs_links),
    case("`.` now leads to another place", (os.renames, ARCHIVER, "drafts/a/s.yaml"), ("drafts/a/s.yaml", "path: inputs", "path: ."), (SETTINGS, '"../library"', '"drafts/a"'), ("drafts/a/s.yaml", "[read]", "[write]"), (commit,), (write, "drafts/huoban-lsp.toml", "")),
    case("`out/rules.yaml` is now where `Skill/article-writer` can write", (require, "out", "write"), (os.renames, RULES, "out/rules.yaml")),
    case("`out/plain/SKILL.md` is now where", (require, "out", "write"), (move, "adapters/plain-translator", "out/plain")),
    case("`plain/SKILL.md` is now where", (require, "plain/out", "write"), (move, "adapters/plain-translator", "plain")),
    case("Skill/article-writer: The content of `public/a.md`", (write, "public/b.md", ""), (require, "public", "read"), (move, "inputs/harbour-interview.md", "public/a.md")),
    case("Artifact/old: The content of `old.md`", (write, "old.md", "One."), (write, "old.yaml", OLD_RECORD), (write, "reader.yaml", USES_RECORD), (commit,), (write, "old.md", "Two.")),
    case("no longer matches `Adapter/tidy`", (TIDY_TRUST, "name: tidy}", "name: tidy, generation: 1}"), (commit,), (TIDY, "name: tidy}", "name: tidy, generation: 2}")),
    case("Skill/article-writer: Adds `checkpoint.required`", (FLOW, "  lifecycle:\n", HANDLER % ("checkpoint.resolved", "")), (commit,), (append, WRITER, "  checkpoint: {required: true}\n")),
    case("`docs/deep.md` changed", (write, "agent/other/SKILL.md", "Read docs/deep.md."), (write, "docs/deep.md", "One."), (append, SKILL, "Follow `agent/other/`."), (commit,), (write, "docs/deep.md", "Two.")),
]  # fmt: skip

NEW_SKILL = "---\nname: {}\ndescription: Does a job.\n---\nRun `git push`.\n"

CHORES = [
    case("a skill is imported", (write, "agent/one/SKILL.md", NEW_SKILL.format("one")), (write, "agent/two/SKILL.md", NEW_SKILL.format("two")), (run, "import", "agent/one", "agent/two")),
    case("a skill is moved and renamed", (os.rename, "agent/tidy", "agent/neat"), (everywhere, "tidy", "neat")),
    case("a skill's folder moves", (move, "adapters/plain-translator", "skills/vendored/plain")),
    case("a skill's folder moves with an ignored file", (write, "adapters/plain-translator/.env", "A=1"), (move, "adapters/plain-translator", "skills/plain")),
    case("the inputs move", (move, "inputs", "material")),
    case("one input moves", (move, "inputs/harbour-interview.md", "notes/harbour.md")),
    case("a Registry's folder moves", (move, "skills", "providers/skills")),
    case("the records move", (move, "records", "history")),
    case("an imported file moves", (move, "profiles/style-guide.md", "docs/style.md")),
    case("a library moves", (os.rename, "../library", "../shelf"), (SETTINGS, "../library", "../shelf")),
    case("a path is respelt", (ARCHIVER, "path: inputs", "path: ./inputs/")),
    case("files are merged", (append, CMS, "---\n" + (NEWSROOM / CHAT).read_text("utf-8")), (os.remove, CHAT)),
    case("a stale Run is locked", (FLOW, "timeoutSeconds: 60", "timeoutSeconds: 61"), (commit,), (lock,)),
    case("a Run follows its Flow's generation", (FLOW, "generation: 2", "generation: 3"), (commit,), (lock, "--update")),
    case("a tightening, with its generations", (CMS, "      - networkAccess\n", ""), (CMS, "generation: 3", "generation: 4"), (REVIEWS, "generation: 3", "generation: 4")),
    case("one more checkpoint, and a lock", (FLOW, "  checkpoints:\n", "  checkpoints:\n    - {before: publish, type: humanApproval, required: true}\n"), (FLOW, "An editor reads", "The editor reads"), (lock,)),
    case("a first checkpoint", (append, BRIEF, "  checkpoints: [{after: 撰稿, type: humanApproval, required: true}]\n"), (lock,)),
    case("a new Policy that only denies", (write, "p.yaml", head("Policy", "p") + "spec: {rules: [{effect: deny, when: {sideEffects: [accessSecret]}}]}"), (FLOW, "  policyRefs:\n", "  policyRefs:\n    - name: p\n"), (lock,)),
    case("a Policy that a Profile brought in is named too", (BRIEF, "  stages:", "  policyRefs: [{name: editorial-rules}]\n  stages:"), (lock,)),
    case("a rename with a tightening", (everywhere, "editorial-rules", "house-rules"), (RULES, "[spendMoney,", "[sendMessage, spendMoney,"), (lock,)),
    case("labels and descriptions", (FLOW, "desk: features", "desk: news, owner: ada"), (FLOW, "in one sentence", "briefly"), (CHECKER, "An editor decides", "Someone decides"), (lock,)),
    case("a rehearsal gets other inputs", (HARBOUR, "How shore", "Why shore"), (lock,)),
    case("a Run ends", (append, TYPHOON, 'status: {phase: Completed, conditions: [{type: RunCompleted, status: "True", reason: Done}], observedSideEffects: [{type: writeFile}]}\n')),
    case("a Run goes with its records", (os.remove, HARBOUR), (shutil.rmtree, "records")),
    case("a finished Run goes", (os.remove, "runs/ferry-timetable.yaml"), (os.remove, "inputs/ferry-interview.md")),
    case("a Flow goes with its Run", (os.remove, BRIEF), (os.remove, TYPHOON)),
    case("a fallback goes with its provider", (HARBOUR, "      fallback:\n        adapterRef: plain-translator\n", ""), (os.remove, PLAIN), (write, REVIEWS, b"---".join((NEWSROOM / REVIEWS).read_bytes().split(b"---")[::2])), (lock,)),
    case("a binding goes with its provider", (HARBOUR, "    notifier:\n      adapterRef: desk-chat\n", ""), (os.remove, CHAT), (write, REVIEWS, (NEWSROOM / REVIEWS).read_bytes().rpartition(b"---")[0]), (lock,)),
    case("a rule is reported more loudly", (append, SETTINGS, 'source-changed = "error"\n'), (SETTINGS, '"drafts/"', "")),
    case("a suppression goes", (HARBOUR, "writer\n", "writer # huoban-lsp: ignore[unknown-object]\n"), (commit,), (HARBOUR, " # huoban-lsp: ignore[unknown-object]", "")),
    case("a suppression moves with its line", (HARBOUR, "writer\n", "writer # huoban-lsp: ignore[unknown-object]\n"), (commit,), (HARBOUR, "spec:", "\n# A note.\nspec:"), (everywhere, "fact-checker", "verifier"), (lock,)),
    case("a finished Run's input moves", (os.renames, "inputs/ferry-interview.md", "inputs/2026/ferry.md")),
    case("a program moves", (write, "old/stamp", "true"), (TIDY, "bin/stamp", "old/stamp"), (commit,), (os.rename, "old", "new"), (TIDY, "old/stamp", "new/stamp")),
    case("a link inside a written folder", (require, ".", "write"), (os.symlink, "AGENTS.md", "CLAUDE.md"), marks=needs_links),
    case("a written folder gets files", (require, "out", "write"), (write, "out/a.md", "New.")),
    case("a record's file changes", (write, "old.md", "One."), (write, "old.yaml", OLD_RECORD), (commit,), (write, "old.md", "Two.")),
    case("a Skill asks for a checkpoint", (append, WRITER, "  checkpoint: {required: true}\n")),
    case("a checkpoint on the other side of a stage", (FLOW, "  checkpoints:\n", "  checkpoints:\n    - {before: fact-check, type: humanApproval, required: true}\n"), (FLOW, "An editor reads", "The editor reads"), (lock,)),
    case("a description under a suppression", (FLOW, "  profileRefs:", "    # huoban-lsp: ignore[unused-input]\n    - name: spare\n      type: text\n      required: false\n  profileRefs:"), (commit,), (FLOW, "name: spare", "name: spare\n      description: For later.")),
    case("settings are respelt", (SETTINGS, "[rules]", 'runner-capabilities = ["a.b/c", "a.b/d"]\n[rules]'), (commit,), (SETTINGS, '"a.b/c", "a.b/d"', '"a.b/d", "a.b/c"')),
    case("one unused skill for another", (write, "agent/one/SKILL.md", NEW_SKILL.format("one")), (run, "import", "agent/one"), (commit,), (shutil.rmtree, "agent/one"), (os.remove, "adapters/one.yaml"), (os.remove, "trust/one-trust.yaml"), (write, "agent/two/SKILL.md", NEW_SKILL.format("two").replace("a job", "more")), (run, "import", "agent/two")),
    case("files that nothing names", (append, "README.md", "More."), (append, "agent/shared/unnamed.md", "More."), (append, ".env", "A=2"), (write, "agent/tidy/.env", "A=1")),
]  # fmt: skip


@pytest.mark.parametrize(("words", "steps"), WIDENINGS)
def test_a_widening_fails_the_gate(project, words, steps):
    carry_out(steps)
    found = risks()
    assert any(words in risk for risk in found), found


def test_data_behind_a_checkpoint_is_not_said_to_pass_it_by(project):
    edit(FLOW, "{stage: translate, output: translation}", "{stage: fact-check, output: findings}")
    assert "can now reach" in str(risks()) and "No required checkpoint" not in str(risks())


@pytest.mark.parametrize(("name", "steps"), CHORES)
def test_a_chore_passes(project, name, steps):
    before = tree()
    carry_out(steps)
    assert risks() == []
    assert tree() != before or "suppression goes" in name


def test_renaming_every_name_in_turn_passes(project):
    """The renames add up, so the last comparison has them all."""
    loaded, count = the_project(), 0
    paths = list(loaded.sources)

    def all_names():
        documents = (d for path in paths for d in loaded.sources[path].documents)
        return [(document, name) for document in documents for name in document.defined_names]

    for number in range(len(all_names())):
        document, name = all_names()[number]
        with contextlib.suppress(Refusal):
            for change in rename(loaded, document, name.node.start, f"{name.text}x"):
                write(change.file.path, change.text)
                loaded.put(change.file.path, from_text(change.file.path, change.text))
            count += 1
            assert count % 12 or risks() == [], name.text
    assert count > 50 and risks() == []


def test_migrating_passes(project):
    edit(FLOW, "type: content", "type: file"), edit(FLOW, "      mediaTypes: [text/markdown]\n", "")
    (
        edit(HARBOUR, "type: content", "type: file"),
        edit("runs/tip.yaml", "type: content", "type: file"),
    )
    edit(HARBOUR, "mediaType: text/markdown", "sourcePath: inputs/harbour-interview.md")
    lock(), commit(), run("migrate")
    assert changes() and risks() == []


def test_a_renewed_review_is_one_entry_and_widens(project):
    append("adapters/plain-translator/SKILL.md", "More."), commit()
    assert run("review", "Adapter/plain-translator", "--accept", "--reviewer", "Ada").status == 0
    assert [(c["verdict"], c["message"]) for c in changes() if c["risk"]] == [
        ("widens", "Records a new review of `plain-translator`.")
    ]


def test_one_change_is_one_entry(project):
    edit(FLOW, "  lifecycle:\n", HANDLER % ("stage.succeeded", "match: {stages: [draft]},"))
    lock()
    assert [(c["subject"], c["verdict"]) for c in changes() if c["risk"]] == [
        ("Flow/publish-article", "widens")
    ]
    assert len(run("diff").out.splitlines()) <= 14
