"""The result of a Preflight, and its forms in the protocol: conditions, summary and report."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from huoban_lsp.edits.proof import Change, approve
from huoban_lsp.i18n import N_, _
from huoban_lsp.preflight.readiness import FALSE, TRUE, UNKNOWN, Outcome, Remote, gate
from huoban_lsp.project.document import Document
from huoban_lsp.project.views import PREFLIGHT_REPORT
from huoban_lsp.protocol.digests import TODAY, digest
from huoban_lsp.protocol.policy import Match
from huoban_lsp.protocol.review_state import ReviewState
from huoban_lsp.schema.catalog import API_VERSION
from huoban_lsp.syntax.tree import Node
from huoban_lsp.text import Edit

_OPTIONAL = "OptionalDependencyUnavailable"
CONDITION_TYPES = (
    "PreflightResolved",
    "PreflightReady",
    "StagePreflightResolved",
    "StagePreflightReady",
    _OPTIONAL,
)
_MESSAGES = {
    "DependenciesResolved": N_("Every reference, generation, capability and binding resolves."),
    "DependenciesUnresolved": N_("Something that is required does not resolve."),
    "DependenciesResolutionUnknown": N_("It is not known whether all that is required resolves."),
    "DependenciesReady": N_("This environment has all that is required."),
    "DependenciesNotReady": N_("Something that is required is not ready."),
    "DependenciesReadinessUnknown": N_("It is not known whether all that is required is ready."),
    "OptionalCheckNotReady": N_(
        "Something optional, or for a best effort, is not known to be ready."
    ),
}
_CENTURY = 100 * 365 * 24 * 3600


class Beneficiary(NamedTuple):
    """Whom a check is for: a stage, a handler, or with neither the Run as a whole."""

    stage: str | None = None
    handler: str | None = None
    optional: bool = False


class Check(NamedTuple):
    """`owner` and `offset` say where to look. `id` is for people, and `record_id` for a report.

    `remote` is what a live Preflight would ask, and `asked_at` when one did.
    """

    id: str
    type: str
    part: Beneficiary
    owner: Document
    offset: int
    resolution: Outcome
    readiness: Outcome
    max_age: int | None = None
    record_id: str = ""
    remote: Remote | None = None
    asked_at: datetime | None = None

    @property
    def status(self) -> str:
        return gate((self.resolution.status, self.readiness.status))


class Exposure(NamedTuple):
    """What a Run could do through one provider. `effects` pairs each with its declarer.

    `review` is the state of the provider's review, or of its Adapter's if that is worse.
    """

    role: str
    provider: Document
    is_fallback: bool
    effects: list[tuple[str, Document]]
    matches: list[Match]
    review: ReviewState


class Note(NamedTuple):
    owner: Document
    offset: int
    rule: str
    message: str


class Preflight(NamedTuple):
    run: Document
    stage: str | None
    at: datetime
    checks: list[Check]
    exposures: list[Exposure]
    notes: list[Note]

    @property
    def required(self) -> list[Check]:
        return [check for check in self.checks if not check.part.optional]

    @property
    def readiness(self) -> str:
        return gate({check.status for check in self.required})

    @property
    def remotes(self) -> list[Remote]:
        """What a live Preflight would ask. Empty for a finished Run."""
        checks = () if self.run.as_run.is_finished else self.checks
        return list(dict.fromkeys(check.remote for check in checks if check.remote))

    def blocks(self, check: Check) -> bool:
        tolerated = (TRUE, UNKNOWN) if self.run.as_run.mode in ("dryRun", "explain") else (TRUE,)
        return not check.part.optional and check.status not in tolerated

    @property
    def passes(self) -> bool:
        return not any(map(self.blocks, self.checks))

    def conditions(self) -> list[dict[str, str]]:
        prefix = "Preflight" if self.stage is None else "StagePreflight"
        resolved = gate({check.resolution.status for check in self.required})
        resolutions = {TRUE: "Resolved", FALSE: "Unresolved", UNKNOWN: "ResolutionUnknown"}
        readinesses = {TRUE: "Ready", FALSE: "NotReady", UNKNOWN: "ReadinessUnknown"}
        rows = [
            (f"{prefix}Resolved", resolved, f"Dependencies{resolutions[resolved]}"),
            (f"{prefix}Ready", self.readiness, f"Dependencies{readinesses[self.readiness]}"),
        ]
        if self.stage is None and any(c.part.optional and c.status != TRUE for c in self.checks):
            rows.append((_OPTIONAL, TRUE, "OptionalCheckNotReady"))
        time = _timestamp(self.at)
        return [
            {
                "type": kind,
                "status": status,
                "reason": reason,
                "message": _(_MESSAGES[reason]),
                "lastTransitionTime": time,
            }
            for kind, status, reason in rows
        ]

    def record(self) -> dict[str, Any]:
        """For `--output-format json`."""
        effects = [
            {
                "role": e.role,
                "provider": str(e.provider),
                "fallback": e.is_fallback,
                "effect": effect,
                "declaredBy": str(link),
            }
            for e in self.exposures
            for effect, link in e.effects
        ]
        matches = [
            {
                "role": e.role,
                "provider": str(e.provider),
                "policy": str(m.policy),
                "effect": m.effect,
                "values": m.values,
            }
            for e in self.exposures
            for m in e.matches
        ]
        return {
            "conditions": self.conditions(),
            "checks": self.check_records(),
            "sideEffects": effects,
            "policyMatches": matches,
            "notes": [
                {"object": str(n.owner), "rule": n.rule, "message": n.message} for n in self.notes
            ],
        }

    def check_records(self) -> list[dict[str, Any]]:
        def outcome(value: Outcome) -> dict[str, str]:
            return _without_none(
                status=value.status, reason=value.reason, message=value.message or None
            )

        return [
            _without_none(
                id=check.record_id,
                ownerRef={"kind": check.owner.kind, "name": check.owner.name},
                requirementType=check.type,
                optional=check.part.optional,
                stage=check.part.stage,
                handlerId=check.part.handler,
                resolution=outcome(check.resolution),
                readiness=outcome(check.readiness),
                checkedAt=_timestamp(check.asked_at or self.at),
                validUntil=self._valid_until([check]),
            )
            for check in self.checks
        ]

    def _valid_until(self, checks: list[Check]) -> str | None:
        ends = []
        for check in checks:
            if check.max_age and check.readiness.status != UNKNOWN:
                start = check.asked_at or self.at
                room = datetime.max.replace(tzinfo=UTC) - start
                ends.append(start + min(room, timedelta(seconds=min(check.max_age, _CENTURY))))
        return _timestamp(min(ends)) if ends else None

    def _summary(self) -> dict[str, Any]:
        return _without_none(
            scope={"type": "run"} if self.stage is None else {"type": "stage", "stage": self.stage},
            snapshotHash=TODAY.digest(self.run, self.run.spec),
            checkedAt=_timestamp(self.at),
            validUntil=self._valid_until(self.required),
        )

    def report(self, name: str) -> dict[str, Any]:
        data = {**self._summary(), "checks": self.check_records()}
        required, counts = (
            len(self.required),
            _("Checks: {required} required, {optional} optional."),
        )
        return {
            "apiVersion": API_VERSION,
            "kind": "Artifact",
            "metadata": {"name": name},
            "spec": {
                "type": PREFLIGHT_REPORT,
                "runRef": {"name": self.run.name},
                "summary": counts.format(required=required, optional=len(self.checks) - required),
                "contentRef": {"type": "object", "data": data},
                "hash": digest(data),
            },
        }

    def status_change(self, report: str) -> Change:
        """Write the conditions and the summary into the Run, leaving all else as it is."""
        return approve([self.run], self._status_edits(report))

    def _status_edits(self, report: str) -> list[Edit]:
        root, writer = self.run.root, self.run.file.writer
        status = root["status"]
        summary = {**self._summary(), "reportRef": {"kind": "Artifact", "name": report}}
        fresh = {condition["type"]: condition for condition in self.conditions()}
        if not status.fields:
            values = {"conditions": list(fresh.values()), "preflight": summary}
            return writer.set_fields(root, root, {"status": values})
        edits: list[Edit] = []
        fields: dict[str, Any] = {}
        if status["conditions"].items:
            edits += self._condition_edits(status, status["conditions"], fresh)
        else:
            fields["conditions"] = list(fresh.values())
        fields["preflight"] = summary
        return edits + writer.set_fields(root, status, fields)

    def _condition_edits(self, status: Node, old: Node, fresh: dict[str, Any]) -> list[Edit]:
        """Replaces the conditions of any earlier Preflight, since a Run records only one."""
        writer = self.run.file.writer
        added, removed, edits = dict(fresh), set(), []
        for condition in old:
            if new := added.pop(condition["type"].text, None):
                edits += writer.update(old, condition, new)
            elif condition["type"].text in CONDITION_TYPES:
                removed.add(condition)
        return edits + writer.revise(status, old, removed, list(added.values()))


def _timestamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _without_none(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
