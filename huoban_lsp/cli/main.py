"""Parses the command line and hands over to one command."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from huoban_lsp import __version__
from huoban_lsp.i18n import _, set_locale


def run() -> NoReturn:
    # Nodes hold no cycles, so the collector would only slow the loading of a project.
    gc.disable()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 141
    except OSError as error:
        print(f"huoban-lsp: {error.strerror}", file=sys.stderr)
        status = 2
    except Exception:
        # Python's own status for this is 1, which would read as "errors found".
        sys.excepthook(*sys.exc_info())
        status = 2
    # Freeing a large project object by object takes a tenth of the whole run.
    sys.stderr.flush()
    os._exit(status)


def main(arguments: Sequence[str]) -> int:
    early = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    early.add_argument("--locale", nargs="?")
    set_locale(early.parse_known_args(arguments)[0].locale)
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.command is None:
        if not arguments and sys.stdin.isatty():
            parser.print_help()
            return 0
        return _serve(options.clientProcessId)

    from huoban_lsp.cli.terminal import complain
    from huoban_lsp.findings import Refusal

    try:
        return _dispatch(options)
    except BrokenPipeError:
        raise
    except (OSError, Refusal) as error:
        complain(error)
        return 2


def _serve(parent: int | None) -> int:
    # From here on, stray output of any library goes to stderr and cannot break the framing.
    protocol_output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # Importing lsprotocol leaves 9 MB of cycles behind.
    gc.enable()
    from huoban_lsp.server.main import serve

    gc.disable()
    gc.freeze()
    return serve(sys.stdin.buffer, protocol_output, parent)


def _dispatch(options: argparse.Namespace) -> int:
    match options.command:
        case "check":
            from huoban_lsp.cli.check import check as command
        case "preflight":
            from huoban_lsp.cli.preflight import preflight as command
        case "lock":
            from huoban_lsp.cli.lock import lock as command
        case "graph":
            from huoban_lsp.cli.graph import graph as command
        case "rule":
            from huoban_lsp.cli.reference import rule as command
        case _:
            from huoban_lsp.cli.reference import schema as command
    return command(options)


def _parser() -> argparse.ArgumentParser:
    locale = _("language of messages, such as en or zh-CN (default: from the environment)")
    parser = argparse.ArgumentParser(
        prog="huoban-lsp",
        description=_("Language server and checker for Huoban. With no command, serves LSP."),
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"huoban-lsp {__version__}")
    parser.add_argument("--locale", help=locale)
    parser.add_argument("--stdio", action="store_true", help=_("serve LSP, even on a terminal"))
    parser.add_argument("--clientProcessId", type=int, help=argparse.SUPPRESS)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(
        name: str, summary: str, *formats: str, named: bool = False
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.add_argument("--locale", help=locale)
        if formats:
            help = _("default: {format}").format(format=formats[0])
            sub.add_argument("--output-format", choices=formats, default=formats[0], help=help)
        if named:
            sub.add_argument("--name", help=_("the object to take, where a file has several"))
        return sub

    add = command(
        "check",
        _("report mistakes in files or folders"),
        "full",
        "concise",
        "json",
        "sarif",
        "github",
    ).add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help=_("default: the current folder; - is standard input"),
    )
    add("--fix", action="store_true", help=_("apply the fixes that have one possible meaning"))
    add("--diff", action="store_true", help=_("show what --fix would change, and change nothing"))
    add("--error-on-warning", action="store_true", help=_("exit with status 1 on warnings too"))
    add("--stdin-filename", metavar="NAME", help=_("the file that standard input stands for"))

    add = command(
        "preflight", _("tell whether a Run is ready, offline"), "text", "json", named=True
    ).add_argument
    add("file", metavar="RUN_FILE")
    add("--stage", metavar="ID", help=_("check this stage only"))
    add(
        "--runner-capability",
        action="append",
        default=[],
        metavar="NAME",
        help=_("a capability that the runner has; may be repeated"),
    )
    add("--at", metavar="TIME", help=_("the time of the check, in ISO 8601 (default: now)"))
    add("--all", action="store_true", help=_("give every passing check a line of its own"))
    add("--report", metavar="FILE", help=_("write the report Artifact"))
    add("--out", metavar="FILE", help=_("write the Run with its new status; needs --report"))

    add = command("lock", _("write or refresh the digests of Runs"), named=True).add_argument
    add("files", nargs="+", metavar="RUN_FILE")

    add = command("graph", _("draw a Flow or a Run"), "mermaid", "svg", named=True).add_argument
    add("file", metavar="FLOW_OR_RUN_FILE")

    add = command("rule", _("list the rules, or explain one")).add_argument
    add("rule", nargs="?", metavar="NAME")
    add("--all", action="store_true", help=_("explain every rule"))

    command("schema", _("print one JSON Schema for all kinds"))
    return parser
