"""Finds the signs of `signs.py` in a text.

A collection of skills holds many megabytes. So a text is split into words once, and a sign is tried
only where its first word stands.
"""

import re
import string
from collections import defaultdict
from collections.abc import Container, Iterator
from enum import IntEnum, auto
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from huoban_lsp.importing import signs
from huoban_lsp.patterns import regex
from huoban_lsp.protocol.chinese import simplified

_GAP = "…"
_ALPHANUMERIC = (string.ascii_letters + string.digits).encode()
_ONLY_WORDS = bytes(byte if byte in _ALPHANUMERIC else ord(" ") for byte in range(256)).lower()
_CHINESE = regex("[\u4e00-\u9fff]+")

_SPACE = r"""(?:["',\[( \t]|(?<=[,\[\\])\n|\\(?=\n)){1,40}+"""
_OPTION = rf"""-[crn]{_SPACE}(?:\$\([^)\n]{{1,80}}\)|[^\s,]{{1,80}})|--?[\w-]+(?:=\S+)?"""
# As after `git` in `git -C "$repo" push`, and in `["git", "-C", repo, "push"]`.
_TO_NEXT_ARGUMENT = rf"{_SPACE}(?:(?:{_OPTION}){_SPACE}){{0,4}}?"
_TO_LATER_ARGUMENT = r"""(?=[\s"'])(?:[^\n`;&]|(?<=\\)\n){1,200}?(?<![a-z0-9_-])"""
# Neither `git merge-base` nor `curl.md` is the command that it starts with.
_ARGUMENT_END = r"(?![a-z0-9_/-]|\.\w)"
_ANY_ARGUMENT = r"""(?=[ \t]+[^\s=:|]|["'],|:\*)"""
_TO_NEXT_WORD = r"[\s_*-]{1,9}"
_TO_LATER_WORD = r"[^\n;。；！？]{0,40}?"

# How much of a line is looked at on each side of a sign.
_CONTEXT = 200
_COMMENT = regex(r"""\s*/?\*\s|[^"'`]*(?<!\S)(?:#|//)""")
_FORBIDDEN = regex(
    r"(?:never|(?:do|must|should) not|don['’]t|avoid|不要|不得|不能|不会|禁止|切勿|严禁|无需)"
    # It goes on through a list, as in "never push or merge".
    r"(?:[^,.;:，。；：]{1,40}(?: n?or|、|或者?))?"
    r"(?: run| use| call|运行|执行|使用)?[ *`]*(?:git )?$"
)
_EXCEPTION = regex("without|unless|until|before|except|only|除非|未经|之前")
_ORDER = regex(r"(?:^|[.:,;|]|\b(?:and|then|always|must))[\s\d.)*>#\[\]-]*$")


class Kind(IntEnum):
    COMMAND = auto()
    CALL = auto()
    PHRASE = auto()


class Sign(NamedTuple):
    """`first` is the text that it starts with, and `rest` the remainder of its table entry."""

    effect: str
    kind: Kind
    first: str
    rest: str


class Hit(NamedTuple):
    """`words` are those of the table, so they hold nothing private."""

    sign: Sign
    offset: int
    words: str


# A sign, and sets of words. A text cannot have the sign unless it has a word of each set.
_Entry = tuple[Sign, list[set[bytes]]]


def entries(table: dict[str, str], kind: Kind) -> Iterator[Sign]:
    """A sign for each choice of a first word."""
    for effect, listed in table.items():
        for entry in listed.split(","):
            firsts, _space, rest = entry.strip().lower().partition(" ")
            yield from (Sign(effect, kind, first, rest) for first in firsts.split("|"))


def search(text: str, skipped: Container[str], *, is_prose: bool, is_main: bool) -> Iterator[Hit]:
    """The signs of all effects but the `skipped`, which may grow meanwhile.

    Code has no phrases. In prose other than the main file, a phrase must be an order.
    """
    # Only ASCII letters are lowered, so that the offsets stay.
    text = (simplified(text) if is_prose else text).encode().lower().decode()
    blanked = b" " + _blanked(text) + b" "
    by_word, chinese, vocabulary = _index()
    words = vocabulary.intersection(blanked.split())
    found = [entry for word in sorted(words) for entry in by_word.get(word, ())]
    if is_prose and not text.isascii():
        phrases = " ".join(set(_CHINESE.findall(text)))
        found += (entry for entry in chinese if entry[0].first in phrases)
    places: dict[str, list[int]] = {}
    for sign, needed in found:
        if sign.effect in skipped or (sign.kind is Kind.PHRASE and not is_prose):
            continue
        if any(map(words.isdisjoint, needed)):
            continue
        if sign.first not in places:
            places[sign.first] = list(_places(sign.first, text, blanked))
        rest = _pattern(sign.kind, sign.rest)
        for start in places[sign.first]:
            match = rest.match(text, start + len(sign.first))
            if not match or (sign.kind is Kind.PHRASE and ". " in match[0]):
                continue
            if _counts(sign, text, start, is_prose=is_prose, is_main=is_main):
                yield Hit(sign, start, " ".join([sign.first, *match.groups()]))
                if sign.effect in skipped:
                    break


def allowed_by(pattern: str) -> Iterator[tuple[str, str]]:
    """The effect and the words of each command that fits a pattern such as `git * main`."""
    fixed, wildcard, _rest = pattern.lower().replace(":*", " *").partition("*")
    words = [word for word in (fixed + wildcard).split() if not word.startswith("-")]
    for sign in entries(signs.COMMANDS, Kind.COMMAND) if wildcard and fixed.strip() else ():
        command = [sign.first]
        for step, word in zip(sign.rest.split(), [*words[1:], *"*" * 9], strict=False):
            if step == _GAP:
                command += [choices.partition("|")[0] for choices in sign.rest.split()[-1:]]
                break
            command.append(next((c for c in step.split("|") if fnmatchcase(c, word)), ""))
        if fnmatchcase(sign.first, words[0]) and all(command):
            yield sign.effect, " ".join(command)


def is_comment(text: str, offset: int) -> bool:
    return _COMMENT.match(_line_before(text, offset)) is not None


def _blanked(text: str) -> bytes:
    """One byte for each character: a small letter, a digit, or a space."""
    return text.encode("ascii", "replace").translate(_ONLY_WORDS)


@cache
def _index() -> tuple[dict[bytes, list[_Entry]], list[_Entry], set[bytes]]:
    """The signs by the longest word of their start, those that start in Chinese, and all words."""
    every = [*entries(signs.COMMANDS, Kind.COMMAND), *entries(signs.CALLS, Kind.CALL)]
    for sign in entries(signs.PHRASES, Kind.PHRASE):
        verb = sign.first
        forms = [verb, verb + "s", verb + "es", verb.removesuffix("e") + "ing"]
        every += (sign._replace(first=form) for form in (forms if verb.isascii() else [verb]))
    by_word: dict[bytes, list[_Entry]] = defaultdict(list)
    vocabulary: set[bytes] = set()
    for sign in every:
        words = _blanked(sign.first).split()
        needed = [{word} for word in words]
        needed += filter(None, (_spellings(step) for step in sign.rest.split() if step.isascii()))
        by_word[max(words, key=len, default=b"")].append((sign, needed))
        vocabulary.update(*needed)
    return by_word, by_word.pop(b""), vocabulary


@cache
def _spellings(step: str) -> set[bytes]:
    words = _blanked(f"{step} {step.replace('-', '')}").split()
    return {*words, *(word + b"s" for word in words)}


def _places(first: str, text: str, blanked: bytes) -> Iterator[int]:
    if not first.isascii():
        yield from (match.start() for match in re.finditer(first, text))
        return
    words = _blanked(first)
    wanted, lead = b" " + words.strip(), len(words) - len(words.lstrip())
    place = -1
    # With the last space in `wanted`, the search would stop at the end of every word.
    while (place := blanked.find(wanted, place + 1)) >= 0:
        if blanked.startswith(b" ", place + len(wanted)) and text.startswith(first, place - lead):
            yield place - lead


@cache
def _pattern(kind: Kind, rest: str) -> re.Pattern[str]:
    """For what follows a sign's first word. It has a group for each further word."""
    if kind is Kind.COMMAND and not rest:
        return re.compile(_ANY_ARGUMENT)
    pattern, is_later = "", False
    for step in rest.split():
        choices = "|".join(map(re.escape, step.split("|")))
        if step == _GAP:
            pass
        elif kind is Kind.COMMAND:
            pattern += _TO_LATER_ARGUMENT if is_later else _TO_NEXT_ARGUMENT
            pattern += f"({choices}){_ARGUMENT_END}"
        else:
            pattern += _TO_LATER_WORD if is_later else _TO_NEXT_WORD
            choices = choices.replace(r"\-", "[ _-]?")
            # A Chinese word or a suffix needs no space before it, and none after.
            pattern += rf"(?!(?<=[a-z])[a-z])({choices})(?:s?(?![a-z])|(?<![a-z]))"
        is_later = step == _GAP
    return re.compile(pattern)


def _counts(sign: Sign, text: str, start: int, *, is_prose: bool, is_main: bool) -> bool:
    """Whether the words around a sign leave it as something that is done."""
    before = _line_before(text, start)
    # As in `docker run --rm` and `form.rm`.
    if sign.kind is not Kind.CALL and before.endswith(("-", "_", "$", ".")):
        return False
    if not is_prose:
        return not _COMMENT.match(before)
    if _FORBIDDEN.search(before[-80:]):
        return _EXCEPTION.search(before + text[start : start + _CONTEXT].split("\n")[0]) is not None
    is_free = is_main or sign.kind is not Kind.PHRASE or not sign.first.isascii()
    return is_free or _ORDER.search(before[-30:]) is not None


def _line_before(text: str, offset: int) -> str:
    return text[max(0, offset - _CONTEXT) : offset].rpartition("\n")[2]
