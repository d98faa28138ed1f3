"""`huoban-lsp completion`: a script that completes commands and options in a shell."""

from argparse import ArgumentParser, Namespace

import shtab

from huoban_lsp.cli.main import build_parser
from huoban_lsp.cli.terminal import emit
from huoban_lsp.rules.declaration import RULES
from huoban_lsp.schema.catalog import kinds

# The metavars of the arguments that may be a file or a folder.
_PATHS = {"PATH", "FILE", "DIR", "SOURCE", "SUBJECT", "FLOW", "FLOW_OR_RUN", "PROFILE"}


def completion(options: Namespace) -> int:
    parser = build_parser([])
    _describe_arguments(parser)
    emit(shtab.complete(parser, options.shell) + "\n")
    return 0


def _describe_arguments(parser: ArgumentParser) -> None:
    """Tells shtab what each argument takes. argparse has no public list of them."""
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                _describe_arguments(command)
        elif action.metavar in _PATHS:
            action.complete = shtab.FILE  # type: ignore[attr-defined]
        elif action.metavar == "KIND":
            action.choices = kinds()
        elif action.dest == "rule":
            action.choices = sorted(RULES)
