"""The content of a picture, apart from how it is drawn. Every string is a user's text."""

from dataclasses import dataclass, field


@dataclass(slots=True, kw_only=True)
class Part:
    """Something that can be clicked, and marked with findings."""

    target: int  # index into the list of source locations that comes with the picture
    errors: int = 0
    warnings: int = 0


@dataclass(slots=True, kw_only=True)
class Work(Part):
    """What stages and handlers share. Bindings and readiness are set only for a Run."""

    id: str
    capability: str = ""
    role: str = ""
    provider: str = ""  # such as "Skill/translator"; a stage's `uses` also goes here
    fallback: str = ""
    provider_target: int | None = None  # where each of the two is named
    fallback_target: int | None = None
    readiness: str = ""  # "True", "False" or "Unknown"


@dataclass(slots=True, kw_only=True)
class Input(Part):
    name: str
    type: str
    required: bool
    readiness: str = ""


@dataclass(slots=True, kw_only=True)
class Stage(Work):
    outputs: list[str] = field(default_factory=list)


@dataclass(slots=True, kw_only=True)
class Handler(Work):
    event: str
    required: bool
    # Indexes of the stages in `match.stages`; None when it has no `match`.
    stages: list[int] | None = None


@dataclass(slots=True, kw_only=True)
class Checkpoint(Part):
    type: str
    reason: str
    required: bool
    after: int | None = None  # stage indexes; neither or both may be set
    before: int | None = None


@dataclass(slots=True, kw_only=True)
class DataFlow:
    """Data into stage `to`, from a Flow input or from an earlier stage."""

    to: int
    label: str  # the Flow input's or the output's name
    from_input: int | None = None
    from_stage: int | None = None


@dataclass(slots=True, kw_only=True)
class Picture:
    flow: str
    run: str = ""
    mode: str = ""
    readiness: str = ""
    inputs: list[Input] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)
    data: list[DataFlow] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    handlers: list[Handler] = field(default_factory=list)
