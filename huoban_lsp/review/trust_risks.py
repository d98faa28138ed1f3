"""Trust that is raised, and sandboxes that are looser."""

from collections.abc import Iterator
from typing import NamedTuple

from huoban_lsp.i18n import _
from huoban_lsp.project.document import Document, Place
from huoban_lsp.protocol.redaction import redact_url
from huoban_lsp.review.differences import Ledger, place_in
from huoban_lsp.wording import code

_LEVELS = ("unknown", "reviewed", "trusted")
# In a required sandbox, a network that is not stated is up to the runner.
_NETWORKS = ("allow", "", "restricted", "deny")


class Sandbox(NamedTuple):
    is_required: bool
    network: str

    @property
    def network_strictness(self) -> int:
        return _NETWORKS.index(self.network) if self.network or self.is_required else 0


def sandbox_of(trusts: list[Document]) -> Sandbox:
    """The strictest that any of them asks for."""
    stated = [trust.spec["sandbox"] for trust in trusts]
    networks = [sandbox["network"].text for sandbox in stated if sandbox["network"]]
    is_required = any(sandbox["required"].data is True for sandbox in stated)
    return Sandbox(is_required, max(networks, key=_NETWORKS.index, default=""))


def loosenings(old: Sandbox, new: Sandbox) -> Iterator[tuple[str, str]]:
    """Each field of the sandbox that is looser, with a sentence."""
    if old.is_required and not new.is_required:
        yield "required", _("The sandbox is no longer required.")
    if new.network != old.network and new.network_strictness < old.network_strictness:
        before, after = (code(s.network) if s.network else _("none") for s in (old, new))
        message = _("The sandbox's network rule goes from {old} to {new}.")
        yield "network", message.format(old=before, new=after)


def _rank(trust: Document) -> int:
    return _LEVELS.index(trust.spec["level"].text)


def edited_trust(ledger: Ledger, old: Document, new: Document) -> None:
    def risk(message: str, *keys: str) -> None:
        fields = [place_in(trust, *keys) for trust in (old, new)]
        about = [place for place in fields if place.node.label.text == keys[-1]]
        ledger.risk(fields[1], message, *about)

    if _rank(new) > _rank(old):
        risk(_raised(new, _rank(old)), "level")
    for key, message in loosenings(sandbox_of([old]), sandbox_of([new])):
        risk(message, "sandbox", key)
    was, url = old.spec["source"]["url"], new.spec["source"]["url"]
    if _rank(new) and url and was.text != url.text:
        message = _("This Trust now vouches for another source, {url}.")
        risk(message.format(url=code(redact_url(url.text))), "source", "url")


def _raised(trust: Document, rank_before: int) -> str:
    subject = trust.spec["subjectRef"]
    return _("Raises the Trust level of {subject} from {old} to {new}.").format(
        subject=code(f"{subject['kind'].text}/{subject['name'].text}"),
        old=code(_LEVELS[rank_before]),
        new=code(_LEVELS[_rank(trust)]),
    )


def exchanged_trusts(ledger: Ledger, old: Document | None, new: Document) -> None:
    """Of an object that has gained or lost a Trust. Without one, its level is `unknown`."""
    sides = ledger.sides
    before, after = sides.old.trusts([old]) if old else [], sides.new.trusts([new])
    rank = max(map(_rank, before), default=0)
    for trust in after:
        if sides.before(trust) not in before and _rank(trust) > rank:
            if sides.is_changed(trust):
                ledger.risk(place_in(trust, "level"), _raised(trust, rank))
            else:
                message = _("Now under {trust}, which raises its Trust level from {old} to {new}.")
                levels = {"old": code(_LEVELS[rank]), "new": code(_LEVELS[_rank(trust)])}
                ledger.risk(place_in(new, "trustRef"), message.format(trust=code(trust), **levels))
    for trust in before:
        if (now := sides.now(trust)) not in after:
            for _key, message in loosenings(sandbox_of([trust]), sandbox_of(after)):
                if now is None and not after:
                    place = Place(trust, trust.name_node)
                else:
                    place = place_in(new, "trustRef")
                ledger.risk(place, message)
