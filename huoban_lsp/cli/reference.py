"""`huoban-lsp guide`, `rule` and `schema`: the built-in reference."""

import os
from argparse import Namespace
from pathlib import Path
from string import Template
from textwrap import dedent

from huoban_lsp.cli.terminal import columns, emit, emit_json, wrap
from huoban_lsp.findings import Refusal
from huoban_lsp.i18n import _, language, sentences
from huoban_lsp.markdown import ticks
from huoban_lsp.rules.declaration import RULES, Rule
from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import definition
from huoban_lsp.wording import advice, code, nearest


def guide(_options: Namespace) -> int:
    """The guide's text is a template, and its lists come from the schemas."""
    required = {kind: definition(kind).fields["spec"].required for kind in catalog.kinds()}
    summaries = catalog.target("Kind")["x-values"]
    rows = (
        f"| {kind} | {catalog.description(summaries[kind])} | {ticks(fields)} |"
        for kind, fields in required.items()
    )
    text = (Path(__file__).parents[1] / "guide" / f"{language()}.md").read_text(encoding="utf-8")
    emit(
        Template(text).substitute(
            kinds="\n".join(rows),
            events=ticks(definition("Event").values),
            side_effects=ticks(definition("SideEffect").values),
        )
    )
    return 0


def schema(options: Namespace) -> int:
    known = {name.lower(): name for name in (*catalog.kinds(), catalog.ENVELOPE)}
    if options.kind is None:
        emit_json(catalog.export())
    elif options.kind.lower() in known:
        emit_json(catalog.export_one(known[options.kind.lower()]))
    else:
        raise catalog.unknown_kind(options.kind, known.values())
    return 0


def rule(options: Namespace) -> int:
    rules = sorted(RULES.values())
    if options.all:
        print("# " + _("Rules") + "\n")
        print(_("`huoban-lsp rule --all` prints this page. Examples are from `examples/newsroom`."))
        print("\n| {} | {} | {} |\n|---|---|---|".format(_("Rule"), _("Default"), _("Reports")))
        for entry in rules:
            print(f"| [`{entry.id}`](#{entry.id}) | {entry.severity} | {_(entry.what)} |")
        print("".join(f"\n#{_page(entry)}" for entry in rules), end="")
    elif options.rule is None:
        for id, level, what in columns([(r.id, r.severity, _(r.what)) for r in rules]):
            print(*wrap(f"{id}  {level}  ", what), sep="\n")
    elif options.rule in RULES:
        print(_page(RULES[options.rule]), end="")
    else:
        message = _("There is no rule {rule}.").format(rule=code(options.rule))
        raise Refusal(sentences(message, advice(nearest(options.rule, RULES), ())))
    return 0


def _page(rule: Rule) -> str:
    example = rule.example

    def block(text: str) -> str:
        shown = dedent(text).encode(errors="surrogateescape").decode(errors="backslashreplace")
        return f"```{os.path.splitext(example.file)[1][1:]}\n{shown}\n```"

    paragraphs = [
        f"# {rule.id}",
        sentences(_(rule.what), _("Default: {level}.").format(level=rule.severity)),
        _(rule.why),
        _("Bad, in {path}:").format(path=code(example.file)),
        block(example.bad),
        *(_("With this in a registry source:") + "\n\n" + block(text) for text in example.borrowed),
        _("Good:"),
        block(example.good),
    ]
    return "\n\n".join(paragraphs) + "\n"
