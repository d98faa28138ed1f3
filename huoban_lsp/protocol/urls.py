"""Decides what of a URL is safe to show in a message or to write into a file.

Only the scheme, the port, and the plain words of the host and the path are. A token can be made of
any characters, so a word counts as plain only if it is shaped like one, and its letters follow each
other as in a language.
"""

import re
from itertools import pairwise
from urllib.parse import unquote

from huoban_lsp.patterns import regex
from huoban_lsp.wording import letters

HIDDEN = "…"

# For each letter, those that often follow it in English and pinyin names, and those that sometimes
# do. The other pairs are rare.
_FOLLOWERS = {
    "a": ("bcdgiklmnprstuvwy", "aefoxz"),
    "b": ("aeiloru", "sy"),
    "c": ("aehikloprstu", "cdmny"),
    "d": ("abdeious", "cfgjlmnprty"),
    "e": ("abcdefglmnprstvwx", "ehikoquy"),
    "f": ("aeilor", "fstuy"),
    "g": ("aeior", "cghlmnpsu"),
    "h": ("aeiotu", "mry"),
    "i": ("abcdefgklmnoprstv", "quxz"),
    "j": ("ai", "eosu"),
    "k": ("aei", "dlnostu"),
    "l": ("adeilostuy", "bcfgkmpv"),
    "m": ("aceiop", "bdlmstuy"),
    "n": ("acdeginost", "bfjklmnpruvxyz"),
    "o": ("bcdfgklmnoprstuvw", "aeijxy"),
    "p": ("aehiloprstu", "cdy"),
    "q": ("u", "ilq"),
    "r": ("acdegikmnorstuvy", "bflp"),
    "s": ("acehikopstuy", "dflmnqw"),
    "t": ("acehiorstuy", "bdfglmnpw"),
    "u": ("abcdeilmnprst", "gho"),
    "v": ("aei", "co"),
    "w": ("aeio", "hnrsuw"),
    "x": ("it", "acepu"),
    "y": ("apst", "bcdefgilmnoru"),
    "z": ("eh", "aiou"),
}
_ALLOWED_ODDITY = 5
_ODDITY_OF_AN_ABBREVIATION = 2
_LONGEST_NAME = 48
_SHORTEST_TOKEN = 8

_SEPARATOR = regex(r"[._\u4e00-\u9fff-]")
_WORD = regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|[\u4e00-\u9fff]")
# Words in one case or in camel case, which may end in a number; `text2sql` and `neo4j`; or `k8s`.
_SHAPE = regex(
    r"(?:[A-Z]*|[a-z]*|(?:[A-Za-z][a-z]{2,}|my)(?:[A-Z][a-z]{2,}|My|To|By|AI|API|DB|MCP|SQL)*)[0-9]*"
    r"|[a-z]{3,}(?:2[a-z]{3,}|4j)|[a-z]?[0-9]{1,2}[a-z]"
)
_PINYIN = regex(
    r"(?:(?:[zcs]h|[b-df-hj-np-tw-z])(?:[iu]?(?:[aeo]ng|[ae]n|a[io]?|ei?|ou?)|ing?|un|iu?|ui?))+"
)
# Eight hexadecimal digits, or two separators together.
_UNLIKE_A_NAME = regex(r"[0-9a-fA-F]{8}|[._-]{2}")
_VERSION = regex(r"\b(?:v[0-9]{1,2}(?:(?:alpha|beta)[0-9]?)?|20[0-9]{2}-?[01][0-9]-?[0-3][0-9])\Z")
_AUTHORITY = regex(r"([^:]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?")
_IP_ADDRESS = regex(r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}|\[[0-9A-Fa-f:.]+\]")
NAMES_A_SECRET = regex("token|key|secret|pass|pwd|(?<!o)auth|hook|credential", re.IGNORECASE)
_ENDPOINTS = ("", "mcp", "sse", "api")
# The `@` of a package's scope, as in `/@acme/tools`, after what can only be a host.
_SCOPE = regex(r"(?:[\w-]+(?:\.[\w-]+)+|localhost)(?::[0-9]+)?(?:/[\w.-]+)*/@[\w-]+(?:/[^@]*)?")
_QUERY = regex(r"[\w.-]+=")
# A shorter run of a secret's characters could be in other text by chance.
_ECHO_LENGTH = 8
_SHORTEST_SECRET = 4


def redact_url(url: str) -> str:
    """Without user info, query and fragment, and with `…` for the rest that is not plain."""
    scheme, separator, rest = url.partition("://")
    if not (separator and scheme.isalpha() and is_plain(scheme.lower())):
        return HIDDEN
    # A query may hold an `@`, as in `?user=me@example.com`, after a domain or a path.
    address, _mark, query = rest.partition("?")
    if _QUERY.match(query) and re.search("[./]", address.rpartition("@")[2]):
        rest = address
    # A password may hold an unescaped `/`, `?` or `#`, so any other `@` may be the end of one.
    user, _at, rest = ("", "", rest) if _SCOPE.fullmatch(rest) else rest.rpartition("@")
    authority, *segments = re.split("[?#]", rest)[0].split("/")
    found = _AUTHORITY.fullmatch(authority)
    if re.search("[/?#]", user) or not found:
        return f"{scheme}://{HIDDEN}"
    shown = [_redact_host(found[1]) + (found[2] or "")]
    for before, segment in pairwise(["", *segments]):
        if not _is_harmless(before, unquote(segment).removeprefix("@")):
            shown.append(HIDDEN)
            break
        shown.append(segment)
    return f"{scheme}://{'/'.join(shown)}"


def is_plain(name: str) -> bool:
    """Whether a host label or a path segment reads as words, and so is no token."""
    name = _VERSION.sub("", name)
    if len(name) > _LONGEST_NAME or _UNLIKE_A_NAME.search(name):
        return False
    if not all(map(_is_word, _SEPARATOR.split(name))):
        return False
    # A token gains about 2 with each character, so a long name can be allowed more.
    return sum(map(_oddity, _WORD.findall(name))) <= max(_ALLOWED_ODDITY, len(name) // 4)


def echoes_secret(text: str, url: str, public: str) -> bool:
    """Whether `text` repeats a part of `url` that may be secret and that `public` leaves out."""
    said = letters(text)
    parts = re.split("([/?#&;=:@,])", url.partition("://")[2])
    names, separators = parts[::2], parts[1::2]
    for before, name, after in zip(["", *names], names, [*separators, ""], strict=False):
        if name in public or (after != "@" and _is_harmless(before, unquote(name))):
            continue
        for secret in (letters(name), letters(unquote(name))):
            starts = range(max(1, len(secret) - _ECHO_LENGTH + 1))
            runs = (secret[start : start + _ECHO_LENGTH] for start in starts)
            if len(secret) >= _SHORTEST_SECRET and any(run in said for run in runs):
                return True
    return False


def _redact_host(host: str) -> str:
    if _IP_ADDRESS.fullmatch(host):
        return host
    return ".".join(label if is_plain(label) else HIDDEN for label in host.split("."))


def _is_word(part: str) -> bool:
    """Letters that are mixed with digits, or with the other case, must be in common pairs."""
    words = _WORD.findall(part)
    is_mixed = len(words) > 1 and len(part) >= _SHORTEST_TOKEN
    is_odd = is_mixed and sum(map(_letter_oddity, words)) > len(part) // 5
    return bool(_SHAPE.fullmatch(part)) and not is_odd


def _is_harmless(before: str, name: str) -> bool:
    """After a word such as `token`, even a plain word may be the secret."""
    if NAMES_A_SECRET.search(before):
        return name in _ENDPOINTS or bool(_VERSION.fullmatch(name))
    return is_plain(name)


def _oddity(word: str) -> int:
    """How unlike a part of an ordinary name a run of letters or digits is."""
    if not word.isascii():
        return 1
    if word.isdigit():
        return max(2, len(word))
    oddity = _letter_oddity(word)
    if len(word) == 3 and word.islower():
        return min(oddity, _ODDITY_OF_AN_ABBREVIATION)
    return oddity + (len(word) < 3) + (not word.islower())


def _letter_oddity(word: str) -> int:
    if word.isdigit() or _PINYIN.fullmatch(word):
        return 0
    return sum(_pair_oddity(*pair) for pair in pairwise(word.lower()))


def _pair_oddity(first: str, second: str) -> int:
    often, sometimes = _FOLLOWERS[first]
    return 0 if second in often else 1 if second in sometimes else 3
