"""Hides what looks like a credential in text that is no YAML: a skill's code, and prose."""

import re

from huoban_lsp.patterns import regex
from huoban_lsp.protocol.urls import HIDDEN, is_plain, redact_url

_ISSUED_TOKEN = (
    r"\b(?:(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z]|hf)[-_]"
    r"(?=[\w-]{0,200}[A-Z0-9]|[\w-]{200})[\w-]{16,}"
    r"|(?:AKIA|ASIA|AIza)\w{12,}|eyJ[\w.-]{20,})"
)
CREDENTIAL = regex(rf"{_ISSUED_TOKEN}|\b(?:Bearer\s+\S+|(?i:token|secret|password|api_?key)=\S+)")
URL = regex(r"[A-Za-z][A-Za-z0-9+]{0,20}://[!-~]+(?<![.,;:)\]>'\"`])")
_CHINESE_LABEL = "密[码碼]|[密金][钥鑰]|令牌|權杖|口令"
# As in `password: hunter2`, `--token abc` and `密码是 123456`.
_LABELLED_SECRET = regex(
    rf"""((?:(?:token|secret|passw(?:or)?d|pwd|key|{_CHINESE_LABEL})["'`]? ?"""
    r"(?:[:=：是为為]|is (?=\S*\d))|--(?:token|password|api-key) |Basic (?=\S*[\d=])) ?)[!-~]+",
    re.IGNORECASE,
)
_ADDRESS_WITH_PASSWORD = regex(r"(?<![!-~])[!-~]{1,200}:[!-~]{1,200}@[!-~]+")
_LONG_WORD = regex(r"[A-Za-z0-9+=_-]{16,}")
# In code: what leads up to a literal credential, and the literal. No literal can hold a command.
_LITERAL = r"(?=[\w-]{0,200}\d)[\w-]{6,}+(?![.(\[])"
_SECRET_LITERALS = [
    regex(f"({before}){literal}", re.IGNORECASE)
    for before, literal in (
        (r"""(?:token|secret|pass(?:w(?:or)?d)?|pwd|key)["']? ?[:=] ?["']?""", _LITERAL),
        (r"""--(?:token|secret|password|api-key) ["']?""", _LITERAL),
        (rf"(?:{_CHINESE_LABEL})[:=：是为為] ?", r"[A-Za-z0-9_-]{6,}"),
        (r"""(?:Bearer|Basic|Authorization: token) """, r"(?=[\w.+/-]{0,200}[\d=])[\w.+/=-]{12,}"),
        (r"""(?:-u|--user)[ =]["']?[\w.@-]{1,200}:""", _LITERAL),
        (r"://[\w.%-]{1,200}:", r"[\w.%-]{1,200}(?=@)"),
        (r"PRIVATE KEY-----", r"(?:\\n|[A-Za-z0-9+/=])+"),
    )
]
# What may be a token in a URL, and a line of a key file. A commit's id is for the reviewer to see.
_PART_OF_URL = regex(r"(?<=[/=])(?![0-9a-f]{40}\b)(?=[\w-]{0,200}\d)[A-Za-z0-9_-]{16,}")
_BASE64_LINE = regex(r"(?=.{0,200}[A-Z])[A-Za-z0-9][A-Za-z0-9+/]{19,}=*")


def without_tokens(code: str) -> str:
    """A line of code that a reviewer must read. Only literal credentials are hidden."""
    if _BASE64_LINE.fullmatch(word := code.lstrip(" \t+-").rstrip()):
        return code if all(map(is_plain, word.split("/"))) else code.replace(word, HIDDEN)
    for literal in _SECRET_LITERALS:
        code = literal.sub(rf"\1{HIDDEN}", code)
    code = URL.sub(lambda url: _PART_OF_URL.sub(_plain_only, url[0]), code)
    return CREDENTIAL.sub(lambda m: HIDDEN if re.fullmatch(r"[\w. -]{16,}", m[0]) else m[0], code)


def without_secrets(prose: str) -> str:
    """Free text, with `…` for each part of a URL and each word that may be a credential."""
    prose = URL.sub(lambda match: redact_url(match[0]), prose)
    prose = CREDENTIAL.sub(HIDDEN, _ADDRESS_WITH_PASSWORD.sub(HIDDEN, prose))
    return _LONG_WORD.sub(_plain_only, _LABELLED_SECRET.sub(rf"\1{HIDDEN}", prose))


def without_issued_tokens(text: str) -> str:
    """Text that must stay as it is, but for tokens in a form that some service issues."""

    def hidden_if_real(match: re.Match[str]) -> str:
        is_random = len(set(match[0][-16:])) > 8 and not is_plain(match[0][-16:].lower())
        return HIDDEN if is_random else match[0]

    return re.sub(_ISSUED_TOKEN, hidden_if_real, text, flags=re.ASCII)


def _plain_only(match: re.Match[str]) -> str:
    word = match[0].lower() if match[0].isupper() else match[0]
    return match[0] if is_plain(word) else HIDDEN
