"""What the schemas say about a field, a value, a kind or an event, as Markdown."""

from typing import Any

from huoban_lsp.i18n import _, language
from huoban_lsp.markdown import fact, paragraphs, tick, ticks
from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import Shape, definition


def title(key: str, type: str, required: bool) -> str:
    return " · ".join(filter(None, (tick(key), type, _("required") if required else "")))


def of_field(key: str, shape: Shape, *, required: bool) -> str:
    return paragraphs(
        title(key, shape.type, required),
        shape.description,
        fact(_("Values"), ticks(shape.values)),
    )


def of_value(value: Any, shape: Shape) -> str:
    if value not in shape.get("enum", ()):
        return ""
    if value in catalog.kinds():
        return of_kind(value)
    text = paragraphs(tick(value), catalog.description(shape.about(value)))
    return paragraphs(text, _event(value)) if shape.get("x-rule") == "unknown-event" else text


def of_kind(kind: str) -> str:
    shape = definition(kind)
    about = shape.get("x-kind")
    gloss = f" ({about['gloss']})" if language() == "en" else ""
    required = ["metadata.name", *(f"spec.{key}" for key in shape.fields["spec"].required)]
    return paragraphs(
        f"**{kind}** · {about['movableType']}{gloss}",
        shape.description,
        about["isNot"][language()],
        fact(_("Required fields"), ticks(required)),
        f"[{about['page'].removeprefix('https://')}]({about['page']})",
    )


def _event(event: str) -> str:
    envelope = definition(catalog.ENVELOPE).narrow({"type": event})
    optional = [key for key in envelope.current_fields if key not in envelope.required]
    deliveries = definition("LifecycleHandler").narrow({"on": event}).fields["delivery"].values
    return paragraphs(
        fact(_("Its envelope carries"), ticks(envelope.required)),
        fact(_("It may carry"), ticks(optional)),
        fact(_("Deliveries allowed"), ticks(deliveries)),
    )
