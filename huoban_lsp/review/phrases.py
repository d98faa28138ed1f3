"""The words that `explain` and `diff` share."""

from collections.abc import Callable, Iterable, Sequence

from huoban_lsp.i18n import _, join, ngettext
from huoban_lsp.project.document import Document
from huoban_lsp.protocol.powers import Powers, PowerSort, shown
from huoban_lsp.protocol.redaction import Redactor
from huoban_lsp.wording import codes, first_few

RedactorOf = Callable[[Document], Redactor]


def affected(runs: Sequence[str]) -> str:
    return _("Affects {runs}").format(runs=join(first_few(runs))) if runs else ""


def unseen(paths: Iterable[str]) -> str:
    message = _(
        "This repository does not keep these files, so a change in them is not seen: {paths}"
    )
    return message.format(paths=codes(paths))


def shown_powers(powers: Powers, redactor_of: RedactorOf) -> dict[PowerSort, list[str]]:
    """Every sort, each with its values as they may be shown."""
    found: dict[PowerSort, dict[str, None]] = {sort: {} for sort in PowerSort}
    for power, place in powers.items():
        found[power.sort][shown(power, place, redactor_of(place.document))] = None
    return {sort: list(values) for sort, values in found.items()}


def power_phrases(powers: Powers, redactor_of: RedactorOf) -> list[str]:
    """One for each sort that there is, such as "the side effects `a`, `b`"."""
    return [
        _phrase(sort, len(values)).format(values=codes(values))
        for sort, values in shown_powers(powers, redactor_of).items()
        if values
    ]


def _phrase(sort: PowerSort, count: int) -> str:
    match sort:
        case PowerSort.EFFECT:
            return ngettext("the side effect {values}", "the side effects {values}", count)
        case PowerSort.CREDENTIAL:
            return ngettext("the credential {values}", "the credentials {values}", count)
        case PowerSort.ENDPOINT:
            return ngettext("the endpoint {values}", "the endpoints {values}", count)
        case PowerSort.PROGRAM:
            return ngettext("the program {values}", "the programs {values}", count)
        case PowerSort.PATH:
            return ngettext("access to the path {values}", "access to the paths {values}", count)
