"""The text that `explain` prints for a Flow or a Run, made from the data of `plan_record.py`."""

from collections.abc import Iterator
from itertools import starmap

from huoban_lsp.i18n import N_, _, join, sentences
from huoban_lsp.protocol.review_state import ReviewState, caveat
from huoban_lsp.review.object_records import Record
from huoban_lsp.review.passages import Passage, labelled
from huoban_lsp.review.plan_record import CANDIDATE, FALLBACK
from huoban_lsp.wording import code

_POWERS = {
    "sideEffects": N_("Side effects"),
    "credentials": N_("Credentials"),
    "endpoints": N_("Endpoints"),
    "programs": N_("Programs"),
    "paths": N_("Paths"),
    "reads": N_("Reads"),
    "requires": N_("Also requires"),
}
_MOST_CANDIDATES = 10


def listed(values: list[str]) -> str:
    """The list is never cut short, since a reviewer needs every value."""
    return join(map(code, values))


def plan_passages(plan: Record) -> list[Passage]:
    sections = [Passage(_("Summary"), list(_summary(plan)))]
    if "success" not in plan:
        return sections
    writer = _StepWriter(is_run="mode" in plan)
    nothing = [Passage(_("No handler fires."))]
    sections += [
        Passage(_("In order"), writer.moments(plan["success"])),
        Passage(_("If a stage fails"), writer.moments(plan["failure"]) or nothing),
        Passage(_("If the Run is cancelled"), writer.moments(plan["cancellation"]) or nothing),
    ]
    if plan["unplaced"]:
        sections.append(Passage(_("At no fixed point"), writer.moments(plan["unplaced"])))
    if rules := [_rules(*entry) for entry in plan["policyRules"].items()]:
        sections.append(Passage(_("Policy rules"), rules))
    if writer.has_matches:
        note = _("A Policy rule that matches is not a verdict. That is for the runner to give.")
        sections.append(Passage(note))
    return sections


def _summary(plan: Record) -> Iterator[Passage]:
    if plan.get("finished"):
        yield Passage(_("This Run has finished. What follows is told from today's objects."))
    if "mode" in plan:
        yield from labelled("Flow", code(plan["flow"])) + labelled("mode", code(plan["mode"]))
    else:
        yield from labelled(_("Runs"), listed(plan["runs"]))
    yield from labelled(_("Inputs"), join(map(_input, plan["inputs"])))
    yield from labelled(_("Profiles"), join(starmap(_profile, plan["profileDetails"].items())))
    yield from labelled(_("Policies"), listed(plan["policies"]) or _("none"))
    of_profiles = (
        r for profile in plan["profileDetails"].values() for r in profile["requirements"]
    )
    yield from labelled(_("Requirements of the Profiles"), join(map(_requirement, of_profiles)))
    defaults = (f"{code(effect)} ({code(owner)})" for owner, effect in plan["defaults"].items())
    yield from labelled(_("Default for an unknown side effect"), join(defaults))
    yield from _powers(plan["reaches"])
    yield from labelled(_("Not in the local registry"), listed(plan["unresolved"]))


def _input(entry: Record) -> str:
    notes = [code(entry["type"])]
    notes += [] if entry["required"] else [_("optional")]
    notes += [] if entry.get("bound", True) else [_("not bound")]
    notes += (code(text) for text in (*entry.get("location", ()), entry.get("mediaType")) if text)
    return f"{code(entry['name'])} ({join(notes)})"


def _profile(name: str, profile: Record) -> str:
    notes = [_("layers {names}").format(names=listed(profile["layers"]))]
    notes += (_("from {path}").format(path=code(path)) for path in profile["source"])
    return f"{code(name)} ({join(notes)})"


def _requirement(entry: Record) -> str:
    notes = [code(entry["type"])]
    if entry["optional"]:
        notes.append(_("optional"))
    if entry["version"]:
        notes.append(_("version {version}").format(version=code(entry["version"])))
    if entry["maxAgeSeconds"]:
        notes.append(_("a check holds for {seconds} s").format(seconds=entry["maxAgeSeconds"]))
    return f"{code(entry['id'])} ({join(notes)})"


def _rules(policy: str, rules: list[Record]) -> Passage:
    def passage(rule: Record) -> Passage:
        conditions = (f"{key} {listed(values)}" for key, values in rule["when"].items())
        return labelled(code(rule["effect"]), _(" and ").join(conditions))[0]

    return Passage(code(policy), list(map(passage, rules)))


def _source(source: Record | None) -> str:
    return listed([source["type"], *source["location"]]) if source else ""


def _pairs(pairs: dict[str, str]) -> str:
    return join(f"{code(name)} = {code(value)}" for name, value in pairs.items())


def _powers(record: Record) -> Iterator[Passage]:
    for key, label in _POWERS.items():
        yield from labelled(_(label), listed(record[key]))


class _StepWriter:
    """A handler's provider is described where it first comes, and after that only named."""

    def __init__(self, *, is_run: bool) -> None:
        self._is_run = is_run
        self._described: set[str] = set()
        self.has_matches = False

    def moments(self, moments: list[Record]) -> list[Passage]:
        writers = {"stage": self._stage, "checkpoint": self._checkpoint, "event": self._event}
        return [writers[moment["step"]](moment) for moment in moments]

    def _stage(self, stage: Record) -> Passage:
        title = _("Stage {id}").format(id=code(stage["id"]))
        data = labelled(_("Inputs"), _pairs(stage["inputs"]))
        data += labelled(_("Outputs"), listed(stage["outputs"]))
        return Passage(_with_need(title, stage), self._providers(stage, in_full=True) + data)

    def _checkpoint(self, checkpoint: Record) -> Passage:
        notes = [
            code(checkpoint["type"]),
            _("required") if checkpoint["required"] else _("optional"),
        ]
        if "before" in checkpoint:
            notes.append(_("before {stage}").format(stage=code(checkpoint["before"])))
        elif "after" in checkpoint:
            notes.append(_("after {stage}").format(stage=code(checkpoint["after"])))
        reason = labelled(_("Reason"), checkpoint["reason"].replace("`", "'"))
        [title] = labelled("Checkpoint", join(notes))
        return Passage(title.text, reason + self.moments(checkpoint["events"]))

    def _event(self, event: Record) -> Passage:
        title = _("On {event} of {stage}") if event["stage"] else _("On {event}")
        title = title.format(event=code(event["event"]), stage=code(event["stage"]))
        if len(event["handlers"]) > 1:
            title = _("{event}, in no set order").format(event=title)
        return Passage(title, [self._handler(handler) for handler in event["handlers"]])

    def _handler(self, handler: Record) -> Passage:
        title = _("Handler {id}").format(id=code(handler["id"]))
        if handler["longestHoldSeconds"] is not None:
            hold = _(
                "It can hold the Run for {total} s ({timeout} s × {attempts}), back-off aside."
            )
        else:
            hold = _("It does not hold the Run.") if handler["delivery"] == "bestEffort" else ""
        hold = hold.format(
            total=handler["longestHoldSeconds"],
            timeout=handler["timeoutSeconds"],
            attempts=handler["maxAttempts"],
        )
        delivery = _("Its delivery is {delivery}.").format(delivery=code(handler["delivery"]))
        parts = [Passage(sentences(delivery, hold)), *self._providers(handler, in_full=False)]
        return Passage(_with_need(title, handler), parts)

    def _providers(self, need: Record, *, in_full: bool) -> list[Passage]:
        providers = need["providers"]
        found = [self._provider(p, in_full=in_full) for p in providers[:_MOST_CANDIDATES]]
        if len(providers) > _MOST_CANDIDATES:
            found.append(Passage(_("{count} more").format(count=len(providers) - _MOST_CANDIDATES)))
        none = _("not bound") if self._is_run else _("nothing in the local registry")
        return found or labelled(_("Provider"), none)

    def _provider(self, provider: Record, *, in_full: bool) -> Passage:
        labels = {FALLBACK: _("Fallback"), CANDIDATE: _("Could be bound to")}
        [title] = labelled(labels.get(provider["as"], _("Provider")), code(provider["provider"]))
        if not provider["resolved"]:
            return Passage(title.text, [Passage(_("Not in the local registry"))])
        if provider["provider"] in self._described and not in_full:
            return Passage(_("{provider}, as above").format(provider=title.text))
        self._described.add(provider["provider"])
        parts = labelled(_("Works through"), listed(provider["through"]))
        parts += labelled(_("Source"), _source(provider["source"]))
        parts += labelled(_("Input mapping"), _pairs(provider["mapping"]["inputs"]))
        parts += labelled(_("Output mapping"), _pairs(provider["mapping"]["outputs"]))
        if not provider["sideEffects"]:
            parts += labelled(_("Side effects"), _("none declared"))
        parts += _powers(provider)
        parts += labelled(_("Requirements"), join(map(_requirement, provider["requirements"])))
        parts += labelled(_("Trust level"), _trust(provider))
        for trust in provider["trusts"]:
            parts += _trust_details(trust, provider["source"])
        parts += labelled(_("Caution"), caveat(ReviewState(provider["review"])))
        if provider["requiresCheckpoint"]:
            parts.append(Passage(_("It requires a checkpoint.")))
        for match in provider["policyMatches"]:
            self.has_matches = True
            message = _("Matches {effect} of {policy}, on {values}")
            effect, policy = code(match["effect"]), code(match["policy"])
            parts.append(
                Passage(
                    message.format(effect=effect, policy=policy, values=listed(match["values"]))
                )
            )
        return Passage(title.text, parts)


def _with_need(title: str, need: Record) -> str:
    facts = [code(need["capability"])] if need["capability"] else []
    facts += [f"role {code(need['role'])}"] if need["role"] else []
    return labelled(title, join(facts))[0].text if facts else title


def _trust(provider: Record) -> str:
    found = []
    for trust in provider["trusts"]:
        notes = [code(trust["trust"])]
        notes += [_("sandbox required")] if trust["sandboxRequired"] else []
        notes += (
            [_("network {rule}").format(rule=code(trust["network"]))] if trust["network"] else []
        )
        found.append(f"{code(trust['level'])} ({join(notes)})")
    is_stated = "unknown" in (trust["level"] for trust in provider["trusts"])
    if "unknown" in provider["trustLevels"] and not is_stated:
        found.append(f"{code('unknown')} ({_('no Trust record')})")
    return join(found) or _("no Trust record")


def _trust_details(trust: Record, wrapped: Record | None) -> Iterator[Passage]:
    """A Trust's source is shown only where it is not the wrapped one."""
    if trust["reviewer"]:
        yield from labelled(_("Reviewer"), code(trust["reviewer"]))
    if set(trust["source"]["location"]) - set(wrapped["location"] if wrapped else ()):
        yield from labelled(_("Source in its Trust"), _source(trust["source"]))
    yield from labelled(_("Policies of its Trust"), listed(trust["policies"]))
