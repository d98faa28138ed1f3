"""The language of messages: English or Simplified Chinese, one for the whole process."""

import gettext
import os
import sys
from collections.abc import Iterable

from huoban_lsp.patterns import regex

_LOCALES = os.path.join(os.path.dirname(__file__), "locales")
_SPOKEN = regex(r"zh|(en|c|posix)($|[-_.@])")
_WINDOWS_CHINESE = 0x04
_catalog = gettext.NullTranslations()


def set_locale(locale: str | None = None) -> None:
    """Speak Chinese for any `zh` locale, else English. With no locale, ask the environment.

    Of a list such as `fr:zh_CN:en`, the first that we speak counts.
    """
    global _catalog
    variables = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    locale = locale or next(filter(None, map(os.environ.get, variables)), "") or _of_the_system()
    spoken = (name for name in locale.lower().split(":") if _SPOKEN.match(name))
    if next(spoken, "en").startswith("zh"):
        _catalog = gettext.translation("huoban_lsp", _LOCALES, ["zh_CN"])
    else:
        _catalog = gettext.NullTranslations()


def _of_the_system() -> str:
    """The user's language on Windows, which sets none of the locale variables."""
    if sys.platform == "win32":
        import ctypes

        # The low ten bits are the language, and the others its region.
        if ctypes.windll.kernel32.GetUserDefaultUILanguage() & 0x3FF == _WINDOWS_CHINESE:
            return "zh"
    return "en"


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
