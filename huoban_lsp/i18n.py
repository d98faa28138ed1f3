"""The language of messages: English or Simplified Chinese, one for the whole process."""

import gettext
import os
from collections.abc import Iterable

_LOCALES = os.path.join(os.path.dirname(__file__), "locales")
_catalog = gettext.NullTranslations()


def set_locale(locale: str | None = None) -> None:
    """Speak Chinese for any `zh` locale, else English. With no locale, ask the environment."""
    global _catalog
    variables = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    locale = locale or next(filter(None, map(os.environ.get, variables)), "en")
    if locale.lower().startswith("zh"):
        _catalog = gettext.translation("huoban_lsp", _LOCALES, ["zh_CN"])
    else:
        _catalog = gettext.NullTranslations()


def language() -> str:
    """`en` or `zh`: the key of the current language in the schemas' bilingual texts."""
    return "zh" if isinstance(_catalog, gettext.GNUTranslations) else "en"


def _(message: str) -> str:
    return _catalog.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalog.ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Mark a message for extraction; `_` translates it where it is shown."""
    return message


def join(parts: Iterable[str]) -> str:
    return ("、" if language() == "zh" else ", ").join(parts)


def sentences(*parts: str) -> str:
    return ("" if language() == "zh" else " ").join(filter(None, parts))
