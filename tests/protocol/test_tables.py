"""The tables of events and Requirement types agree with the schemas."""

import pytest

from huoban_lsp.preflight.readiness import probe, remote_of
from huoban_lsp.protocol.events import EVENTS, Ending, When, is_stage_event
from huoban_lsp.protocol.requirements import REMOTE, REQUIREMENT_TYPES
from huoban_lsp.schema.catalog import ENVELOPE
from huoban_lsp.schema.shape import definition
from tests.harness import Memory, head


def test_the_events_are_those_of_the_schemas():
    assert sorted(EVENTS) == sorted(definition("Event").values)


@pytest.mark.parametrize("name", EVENTS)
def test_the_schemas_treat_an_event_as_its_record_does(name):
    when, endings = EVENTS[name]
    is_of_stage = when in (When.BEFORE_STAGE, When.AFTER_STAGE)
    assert is_stage_event(name) == is_of_stage
    handler = definition("LifecycleHandler").narrow({"on": name})
    assert handler.fields["match"].forbidden != is_of_stage
    has_ended = when is When.END and len(endings) < len(Ending)
    assert handler.fields["delivery"].accepts("required") != has_ended
    for holder, key in (ENVELOPE, "type"), ("Invocation", "eventType"):
        shape = definition(holder).narrow({key: name})
        assert ("stage" in shape.required) == is_of_stage
        assert ("checkpointRef" in shape.required) == (when is When.CHECKPOINT)
        assert shape.fields["stage"].forbidden == (when in (When.START, When.END))


def test_the_requirement_types_are_those_of_the_schemas():
    assert sorted(REQUIREMENT_TYPES) == sorted(definition("Requirement").fields["type"].values)
    reported = definition("PreflightCheck").fields["requirementType"].values
    assert sorted([*REQUIREMENT_TYPES, "inputBinding", "inputSource"]) == sorted(reported)


@pytest.mark.parametrize("name", REQUIREMENT_TYPES)
def test_a_record_names_the_fields_of_its_target(name):
    fields, detail = REQUIREMENT_TYPES[name]
    target = definition("Requirement").narrow({"type": name}).fields["target"]
    # The resolver reads the other fields of a reference.
    of_reference = {"kind", "generation"} if name == "objectRef" else set()
    assert {*fields, detail} - {""} == target.fields.keys() - of_reference


@pytest.mark.parametrize("name", REQUIREMENT_TYPES)
def test_preflight_can_check_every_field_of_a_record(name, tmp_path):
    for key, resource in REQUIREMENT_TYPES[name].fields.items():
        text = head("Skill", "s") + f"spec: {{requirement: {{type: {name}, target: {{{key}: a}}}}}}"
        requirement = Memory({"s.yaml": text}).document("s.yaml").spec["requirement"]
        if resource in REMOTE:
            assert remote_of(requirement).resource is resource
        else:
            assert remote_of(requirement) is None
            assert probe(requirement, str(tmp_path), ()).reason != "TypeNotSupported"
