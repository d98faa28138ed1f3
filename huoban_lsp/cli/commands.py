"""The table of commands, each with its options."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from huoban_lsp.i18n import N_, _


class Command(NamedTuple):
    """`function` is in `module` of this package, which is imported only when it is called."""

    module: str
    function: str
    summary: str
    add_options: Callable[[ArgumentParser], None]

    def run(self, options: Namespace) -> int:
        module = import_module(f"huoban_lsp.cli.{self.module}")
        status: int = getattr(module, self.function)(options)
        return status


def _formats(parser: ArgumentParser, *formats: str) -> None:
    help = _("default: {format}").format(format=formats[0])
    parser.add_argument("--output-format", choices=formats, default=formats[0], help=help)


def _name(parser: ArgumentParser) -> None:
    parser.add_argument("--name", help=_("the object to take, where a file has several"))


def _flag(parser: ArgumentParser, name: str, help: str) -> None:
    parser.add_argument(name, action="store_true", help=help)


def _repeated(parser: ArgumentParser, name: str, metavar: str, help: str) -> None:
    parser.add_argument(name, action="append", default=[], metavar=metavar, help=help)


def _runs(parser: ArgumentParser) -> None:
    _name(parser)
    help = _("Run files, folders of them, or Run/name (default: the current folder)")
    parser.add_argument("paths", nargs="*", default=["."], metavar="PATH", help=help)


def _out(parser: ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FILE", help=_("a new file (default: standard output)"))


def _check(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _formats(parser, "full", "concise", "json", "sarif", "github")
    help = _("a file, a folder, Kind/name, or - for standard input (default: the current folder)")
    add("paths", nargs="*", metavar="PATH", help=help)
    _flag(parser, "--fix", _("apply the fixes that have one possible meaning"))
    _flag(parser, "--diff", _("show what --fix would change, and change nothing"))
    _flag(parser, "--error-on-warning", _("exit with status 1 on warnings too"))
    add("--stdin-filename", metavar="NAME", help=_("the file that standard input stands for"))


def _preflight(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _formats(parser, "text", "json")
    _runs(parser)
    network = parser.add_mutually_exclusive_group().add_argument
    network("--live", action="store_true", help=_("ask the MCP servers and URLs that are needed"))
    network("--offline", action="store_true", help=_("contact nothing (the default)"))
    add("--stage", metavar="ID", help=_("check this stage only"))
    help = _("a capability that the runner has; may be repeated")
    _repeated(parser, "--runner-capability", "NAME", help)
    add("--at", metavar="TIME", help=_("the time of the check, in ISO 8601 (default: now)"))
    _flag(parser, "--all", _("also show what passed, and leave out no row"))
    add("--report", metavar="FILE", help=_("write the report Artifact"))
    add("--out", metavar="FILE", help=_("write the Run with its new status; needs --report"))


def _lock(parser: ArgumentParser) -> None:
    _runs(parser)
    _flag(parser, "--check", _("write nothing, and fail if a Run is stale"))
    _flag(parser, "--update", _("also move references to today's generations"))


def _print(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _name(parser)
    add("file", metavar="FLOW", help=_("a file, or Kind/name"))
    help = _("PROVIDER is skill:NAME or adapter:NAME; a role with one capable provider needs none")
    _repeated(parser, "--bind", "ROLE=PROVIDER", help)
    _repeated(parser, "--fallback", "ROLE=PROVIDER", _("the provider to fall back on"))
    help = _("VALUE is file:PATH, url:URL, text:TEXT, object:JSON or objectRef:Kind/name")
    _repeated(parser, "--input", "NAME=VALUE", help)
    _repeated(parser, "--input-media-type", "NAME=TYPE", _("the media type of a file or a URL"))
    _repeated(parser, "--profile", "NAME", _("a Profile to add to the Flow's"))
    _repeated(parser, "--policy", "NAME", _("a Policy to add to the Flow's"))
    mode = parser.add_mutually_exclusive_group().add_argument
    help = _("default: {format}").format(format="dryRun")
    mode("--mode", choices=("dryRun", "explain", "execute"), help=help)
    mode("--dry-run", action="store_true", help=_("the same as --mode dryRun"))
    add("--run-name", metavar="NAME", help=_("default: the Flow's name, then the mode"))
    add("--out", metavar="FILE", help=_("default: standard output"))


def _migrate(parser: ArgumentParser) -> None:
    help = _("a file, a folder or Kind/name (default: the current folder)")
    parser.add_argument("paths", nargs="*", metavar="PATH", help=help)
    _flag(parser, "--diff", _("show what would change, and change nothing"))


def _import(parser: ArgumentParser) -> None:
    add = parser.add_argument
    help = _("a SKILL.md or other Markdown file, a folder of them, or the URL of an MCP server")
    add("sources", nargs="+", metavar="SOURCE", help=help)
    place = parser.add_mutually_exclusive_group().add_argument
    place("--out-dir", metavar="DIR", help=_("default: where the project keeps each kind"))
    place("--out", metavar="FILE", help=_("the file for the Profile of one Markdown file"))
    add("--as", dest="kind", choices=["Profile"], help=_("make a Profile even of a SKILL.md"))
    add("--capability", metavar="NAME", help=_("default: local/, then the skill's or tool's name"))
    _repeated(parser, "--tool", "NAME", _("a tool of the MCP server to take (default: all)"))
    add("--public-url", metavar="URL", help=_("the server's address to write, which is no secret"))
    _flag(parser, "--diff", _("show what would change, and change nothing"))


def _graph(parser: ArgumentParser) -> None:
    _formats(parser, "mermaid", "svg")
    _name(parser)
    parser.add_argument("file", metavar="FLOW_OR_RUN", help=_("a file, or Kind/name"))


def _explain(parser: ArgumentParser) -> None:
    _formats(parser, "text", "markdown", "json")
    help = _(
        "a file, Kind/name or a capability; or a kind, a field such as Flow.spec.stages, "
        "an event or a side effect (default: the whole project)"
    )
    parser.add_argument("subject", nargs="?", metavar="SUBJECT", help=help)


def _diff(parser: ArgumentParser) -> None:
    _formats(parser, "text", "markdown", "json", "github")
    help = _("default: {format}").format(format="HEAD")
    parser.add_argument("revision", nargs="?", default="HEAD", metavar="REVISION", help=help)
    _flag(parser, "--error-on-risk", _("exit with status 1 unless every change is harmless"))


def _review(parser: ArgumentParser) -> None:
    add = parser.add_argument
    _formats(parser, "text", "markdown", "json")
    help = _("Kind/name, a file or a folder (default: list what awaits review)")
    add("subjects", nargs="*", metavar="SUBJECT", help=help)
    _flag(parser, "--all", _("list also what no Flow or Run could use"))
    _flag(parser, "--live", _("ask MCP servers for the definitions of their tools"))
    _flag(parser, "--accept", _("record that you have reviewed the subjects"))
    help = _("default: `reviewed`, or the level that it had")
    add("--level", choices=("reviewed", "trusted"), help=help)
    add("--reviewer", metavar="NAME", help=_("default: Git's user"))
    add("--effects", metavar="A,B", help=_("all the side effects to declare"))


def _rule(parser: ArgumentParser) -> None:
    parser.add_argument("rule", nargs="?", metavar="NAME")
    _flag(parser, "--all", _("explain every rule"))


def _schema(parser: ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", metavar="KIND", help=_("default: all kinds"))


def _new(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", metavar="KIND", help=_("such as Flow, Run, Skill or Policy"))
    add("name", metavar="NAME", help=_("lower-case letters, digits and hyphens"))
    add("--flow", metavar="NAME", help=_("the Flow of a Run (default: the project's only one)"))
    help = _("what an Adapter wraps (default: skillMd)")
    add("--source", choices=("skillMd", "mcpTool"), help=help)
    _out(parser)


def _profile(parser: ArgumentParser) -> None:
    parser.add_argument("profile", metavar="PROFILE", help=_("a file, or Kind/name"))
    _name(parser)
    _out(parser)


def _derive(parser: ArgumentParser) -> None:
    parser.add_argument("what", choices=["policy"], metavar="policy")
    _profile(parser)


def _export(parser: ArgumentParser) -> None:
    _profile(parser)
    parser.add_argument("--to", choices=["AGENTS.md"], default="AGENTS.md", help=_("the format"))


def _completion(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh", "powershell"))


COMMANDS = {
    "check": Command("check", "check", N_("report mistakes in files or folders"), _check),
    "new": Command("new_files", "new", N_("write the skeleton of an object"), _new),
    "preflight": Command("preflight", "preflight", N_("tell whether Runs are ready"), _preflight),
    "lock": Command("lock", "lock", N_("write or refresh the digests of Runs"), _lock),
    "print": Command("print_run", "print_run", N_("make a locked Run from a Flow"), _print),
    "migrate": Command("migrate", "migrate", N_("rewrite earlier forms as today's"), _migrate),
    "import": Command(
        "import_sources", "import_sources", N_("import skills, rule files and MCP tools"), _import
    ),
    "derive": Command("new_files", "derive", N_("make a Policy from a Profile's risks"), _derive),
    "export": Command("new_files", "export", N_("write a Profile as an AGENTS.md"), _export),
    "review": Command("review", "review", N_("list, show or accept reviews of skills"), _review),
    "graph": Command("graph", "graph", N_("draw a Flow or a Run"), _graph),
    "explain": Command(
        "explain", "explain", N_("explain a project, an object or a term of the protocol"), _explain
    ),
    "diff": Command("diff", "diff", N_("compare with a Git revision, risks first"), _diff),
    "guide": Command(
        "reference", "guide", N_("print a SKILL.md for coding agents"), lambda _p: None
    ),
    "rule": Command("reference", "rule", N_("list the rules, or explain one"), _rule),
    "schema": Command("reference", "schema", N_("print a JSON Schema"), _schema),
    "completion": Command(
        "shell_completion", "completion", N_("print a completion script for a shell"), _completion
    ),
}
