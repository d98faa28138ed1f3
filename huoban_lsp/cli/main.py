"""Parses the command line and hands over to one command."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from huoban_lsp import __version__
from huoban_lsp.cli.commands import COMMANDS
from huoban_lsp.cli.streams import prepare_output
from huoban_lsp.i18n import _, set_locale


def run() -> NoReturn:
    # Nodes hold no cycles, so the collector would only slow the loading of a project.
    gc.disable()
    prepare_output()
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
    parser = build_parser(arguments)
    options = parser.parse_args(arguments)
    if options.command is None:
        if not arguments and sys.stdin.isatty():
            parser.print_help()
            return 0
        return _serve(options.clientProcessId, cached=options.cache)

    from huoban_lsp.cli.terminal import complain
    from huoban_lsp.findings import Refusal

    try:
        return COMMANDS[options.command].run(options)
    except BrokenPipeError:
        raise
    except (OSError, Refusal) as error:
        complain(error)
        return 2


def _serve(parent: int | None, *, cached: bool) -> int:
    # From here on, stray output of any library goes to stderr and cannot break the framing.
    protocol_output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows, loading a library waits for any thread that is reading standard input.
    protocol_input = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # Importing lsprotocol leaves 9 MB of cycles behind. They die young, so skip the old objects.
    gc.set_threshold(5000, 1000)
    gc.enable()
    from huoban_lsp.server.main import serve

    gc.disable()
    gc.freeze()
    # And 1 MB of the source that attrs generated for it.
    import linecache

    linecache.clearcache()
    return serve(protocol_input, protocol_output, parent, cached=cached)


def build_parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    locale = _("language of messages, such as en or zh-CN (default: from the environment)")
    no_cache = _("neither read nor write the cache")
    parser = argparse.ArgumentParser(
        prog="huoban-lsp",
        description=_("Language server and checker for Huoban. With no command, serves LSP."),
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"huoban-lsp {__version__}")
    parser.add_argument("--locale", help=locale)
    parser.add_argument("--no-cache", dest="cache", action="store_false", help=no_cache)
    parser.add_argument("--stdio", action="store_true", help=_("serve LSP, even on a terminal"))
    parser.add_argument("--clientProcessId", type=int, help=argparse.SUPPRESS)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    # Where the command comes first, the others are not needed for any help or message.
    for name in [arguments[0]] if arguments and arguments[0] in COMMANDS else COMMANDS:
        command = COMMANDS[name]
        summary = _(command.summary)
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.add_argument("--locale", help=locale)
        # With no default of its own, it leaves a flag before the command in force.
        sub.add_argument(
            "--no-cache",
            dest="cache",
            action="store_false",
            default=argparse.SUPPRESS,
            help=no_cache,
        )
        command.add_options(sub)
    return parser
