"""Prints a Run: lays it out as New Run does, fills in the choices that are given, and locks it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from huoban_lsp.edits import proof
from huoban_lsp.edits.lock import lock
from huoban_lsp.edits.new_run import run_spec
from huoban_lsp.edits.proof import Change
from huoban_lsp.edits.run_inputs import FORMS, find_object, input_binding
from huoban_lsp.findings import Finding, NewFile, Refusal, Severity
from huoban_lsp.i18n import _, ngettext, sentences
from huoban_lsp.project.document import PROVIDER_KEYS, Document
from huoban_lsp.project.index import Project
from huoban_lsp.project.resolve import binding_to, capable
from huoban_lsp.project.source import from_text
from huoban_lsp.rules.checker import Checker
from huoban_lsp.rules.contradictions import IMPORT_NEEDS_REVIEW
from huoban_lsp.rules.digests import MISSING_SNAPSHOT
from huoban_lsp.rules.revisions import SUPERSEDED_FORM
from huoban_lsp.schema.catalog import API_VERSION
from huoban_lsp.schema.shape import definition
from huoban_lsp.wording import advice, code, codes, nearest


class Choices(NamedTuple):
    """Providers and inputs are in upstream's short forms, by role and by input."""

    name: str
    mode: str
    bindings: Mapping[str, str]
    fallbacks: Mapping[str, str]
    inputs: Mapping[str, str]
    media_types: Mapping[str, str]
    profiles: Sequence[str]
    policies: Sequence[str]


class Printed(NamedTuple):
    file: NewFile
    warnings: list[str]


def printed_run(project: Project, flow: Document, choices: Choices, path: str) -> Printed:
    """A refusal names, a line each, all that is missing or ambiguous."""
    checker = Checker(project, {})
    if errors := checker.errors(flow):
        message = _("{object} has errors. Fix them first.").format(object=code(flow))
        raise Refusal(sentences(message, errors[0].message))
    spec = _Filler(project, flow, choices).spec()
    run = {"apiVersion": API_VERSION, "kind": "Run", "metadata": {"name": choices.name}}
    run |= {"spec": spec, "status": _planned(choices.mode)}
    text = proof.new_file(path, run).text

    [draft] = from_text(path, text).documents
    findings = [finding for finding in checker.shown(draft) if finding.rule != MISSING_SNAPSHOT]
    if errors := [finding for finding in findings if finding.severity is Severity.ERROR]:
        raise Refusal(*(error.message for error in errors))
    text = lock(project, draft).change.text
    [locked] = from_text(path, text).documents
    return Printed(NewFile(path, text, locked.root.data), _warnings(flow, checker, findings))


def _warnings(flow: Document, checker: Checker, findings: list[Finding]) -> list[str]:
    """One for each finding of the new Run, except that one sentence covers all open reviews."""
    warnings = [finding.message for finding in findings if finding.rule != IMPORT_NEEDS_REVIEW]
    if count := len(findings) - len(warnings):
        message = ngettext(
            "This Run executes with {count} imported object that needs review.",
            "This Run executes with {count} imported objects that need review.",
            count,
        )
        warnings.append(sentences(message.format(count=count), _("Run `huoban-lsp review`.")))
    if any(finding.rule == SUPERSEDED_FORM for finding in checker.shown(flow)):
        message = _(
            "{flow} has forms of 15 July 2026, which tools on the latest revision reject. "
            "Run `huoban-lsp migrate`."
        )
        warnings.append(message.format(flow=code(flow)))
    return warnings


def refuse_to_drop(old: Document, flow: Document, new: NewFile) -> None:
    """Printing again may change what a Run has, but may not leave out what someone added to it."""
    [run] = from_text(new.path, new.text).documents
    kept = set(_optional_parts(run, flow))
    if dropped := [part for part in _optional_parts(old, flow) if part not in kept]:
        message = _(
            "{run} has {parts}, which would be lost. Repeat that with a flag, or remove it first."
        )
        raise Refusal(message.format(run=code(old), parts=codes(dropped)))


def _optional_parts(run: Document, flow: Document) -> Iterator[str]:
    """The paths of the Run's references, bindings and fallbacks that this Flow has a use for."""
    for key in ("profileRefs", "policyRefs"):
        of_flow = {entry["name"].text for entry in flow.spec[key]}
        for entry in run.spec[key]:
            yield (path := f"{key}.{entry['name'].text}")
            if "generation" in entry and entry["name"].text not in of_flow:
                yield f"{path}.generation"
    for name in run.spec["inputBindings"].fields:
        if name in flow.as_flow.inputs:
            yield f"inputBindings.{name}"
    for role, binding in run.spec["bindings"].fields.items():
        if role in flow.as_flow.roles:
            yield f"bindings.{role}"
            if "fallback" in binding:
                yield f"bindings.{role}.fallback"


def revised(old: Document, new: dict[str, Any]) -> Change:
    """Edits an object into a newly generated one. Its comments and its other metadata stay."""
    root, writer = old.root, old.file.writer
    metadata = {key: field.data for key, field in root["metadata"].fields.items()}
    for key, value in new["metadata"].items():
        both_are_mappings = isinstance(value, dict) and isinstance(metadata.get(key), dict)
        metadata[key] = metadata[key] | value if both_are_mappings else value
    return proof.approve([old], writer.set_fields(root, root, new | {"metadata": metadata}))


def _planned(mode: str) -> dict[str, Any]:
    reasons = {
        "RunPlanned": "DryRunGenerated" if mode == "dryRun" else "PlanGenerated",
        "FlowSnapshotCreated": "FlowSpecHashed",
    }
    conditions = [{"type": type, "status": "True", "reason": r} for type, r in reasons.items()]
    return {"phase": "Planned", "conditions": conditions}


class _Filler:
    def __init__(self, project: Project, flow: Document, choices: Choices) -> None:
        self.project, self.flow, self.choices = project, flow, choices
        self.layout = run_spec(project, flow)
        self.problems: list[str] = []

    def spec(self) -> dict[str, Any]:
        choices = self.choices
        declared = self.flow.as_flow.inputs
        no_role, no_input = _("{flow} has no role {role}."), _("{flow} declares no input {name}.")
        self._note_unknown(
            [*choices.bindings, *choices.fallbacks], list(self.flow.as_flow.roles), no_role
        )
        self._note_unknown([*choices.inputs, *choices.media_types], list(declared), no_input)
        parts = {
            "flowRef": self.layout["flowRef"],
            "profileRefs": self._references("profileRefs", choices.profiles),
            "policyRefs": self._references("policyRefs", choices.policies),
            "mode": choices.mode,
            "bindings": dict(self._each(self._binding, list(self.flow.as_flow.roles))),
            "inputBindings": dict(self._each(self._input, list(declared))),
        }
        if self.problems:
            raise Refusal(*self.problems)
        return {key: value for key, value in parts.items() if value}

    def _note_unknown(self, given: list[str], known: list[str], message: str) -> None:
        for name in dict.fromkeys(given):
            if name not in known:
                text = message.format(flow=code(self.flow), role=code(name), name=code(name))
                self.problems.append(sentences(text, advice(nearest(name, known), known)))

    def _each(self, make: Any, keys: list[str]) -> Iterator[tuple[str, Any]]:
        for key in keys:
            try:
                if value := make(key):
                    yield key, value
            except Refusal as refusal:
                self.problems.append(str(refusal))

    def _references(self, key: str, added: Sequence[str]) -> list[Any]:
        """The Flow's are copied into the Run, as upstream does."""
        by_name = {entry["name"].text: entry.data for entry in self.flow.spec[key]}
        return [*by_name.values(), *({"name": n} for n in dict.fromkeys(added) if n not in by_name)]

    def _binding(self, role: str) -> dict[str, Any]:
        given, fallback = self.choices.bindings.get(role), self.choices.fallbacks.get(role)
        providers = list(
            capable(self.project, self.flow.as_flow.capabilities_of(role), PROVIDER_KEYS.values())
        )
        if given is not None:
            binding = self._provider(role, given, providers)
        elif len(providers) == 1:
            find_object(self.project, providers[0].kind, providers[0].name)
            binding = self.layout["bindings"][role]
        elif not (providers or fallback) and all(
            need.optional for need in self.flow.as_flow.roles[role]
        ):
            return {}
        else:
            message = _("The role {role} is not bound.").format(role=code(role))
            raise Refusal(sentences(message, self._advice(role, providers, "--bind")))
        if fallback is not None:
            binding = {
                **binding,
                "fallback": self._provider(role, fallback, providers, "--fallback"),
            }
        return binding

    def _provider(
        self, role: str, written: str, providers: list[Document], flag: str = "--bind"
    ) -> dict[str, Any]:
        for provider in providers:
            if written == _short_form(provider):
                return binding_to(find_object(self.project, provider.kind, provider.name))
        message = _("{provider} is no provider that can serve the role {role}.")
        message = message.format(provider=code(written), role=code(role))
        raise Refusal(sentences(message, self._advice(role, providers, flag)))

    def _advice(self, role: str, providers: list[Document], flag: str) -> str:
        if not providers:
            message = _("No Skill or Adapter in the local registry provides {capability} yet.")
            return message.format(capability=codes(self.flow.as_flow.capabilities_of(role)))
        options = codes(sorted(f"{role}={_short_form(provider)}" for provider in providers))
        return _("Give {flag} one of {values}.").format(flag=flag, values=options)

    def _input(self, name: str) -> dict[str, Any]:
        declared = self.flow.as_flow.inputs[name]
        given, media_type = self.choices.inputs.get(name), self.choices.media_types.get(name)
        if given is None:
            if media_type is None and not declared.is_required:
                return {}
            forms = codes(f"{name}={form}" for form in FORMS[declared.type])
            message = _("The input {name} is not bound.").format(name=code(name))
            hint = _("Give {flag} one of {values}.").format(flag="--input", values=forms)
            raise Refusal(sentences(message, hint))
        binding = input_binding(self.project, name, given)
        allowed = declared.media_types
        if media_type is not None:
            binding["mediaType"] = media_type
        elif allowed and binding["type"] == "content":
            options = codes(f"{name}={entry}" for entry in allowed)
            message = _("The input {name} limits its media types, so this needs a `mediaType`.")
            hint = _("Give {flag} one of {values}.").format(
                flag="--input-media-type", values=options
            )
            raise Refusal(sentences(message.format(name=code(name)), hint))
        return {key: binding[key] for key in definition("InputBinding").fields if key in binding}


def _short_form(provider: Document) -> str:
    return f"{provider.kind.lower()}:{provider.name}"
