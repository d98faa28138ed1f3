"""Sorts the sections of a Markdown file into a Profile's layers, by their headings."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from huoban_lsp.patterns import regex
from huoban_lsp.protocol.chinese import simplified
from huoban_lsp.protocol.credentials import without_issued_tokens
from huoban_lsp.protocol.front_matter import split_front_matter, unify_line_ends

LAYER_NAMES = ("style", "commands", "risk", "source")


def _words(english: str, chinese: str) -> Callable[[str], bool]:
    """An English word may have any ending. Chinese has no spaces to start a word at."""
    pattern = regex(rf"(?<![a-z])(?:{english})|{chinese}", re.IGNORECASE)
    return lambda text: pattern.search(simplified(text)) is not None


# The first to match a heading takes its section.
_HEADINGS = {
    "risk": _words(
        "risk|safety|security|permission|approval|git(?![a-z])|publish|secret",
        "风险|安全|权限|审批|批准|发布|密钥|机密",
    ),
    "commands": _words(
        "command|test(?:s|ing)?(?![a-z])|verif[yi]|build|lint",
        "命令|测试|验证|构建|编译",
    ),
    "style": _words(
        "styl(?:e|ing)|coding|review|change|simplicity",
        "风格|编码|代码规范|审查|评审|变更|改动|修改|简洁",
    ),
}
_APPROVALS = {
    "publishRemote": _words("publish|push|deploy|releas", "发布|推送|部署|上线"),
    "modifyGitHistory": _words(
        r"(?:git|commit|rewrit\w*) history|rebas|force[- ]push|push (?:--force|-f)|amend|git reset",
        r"(?:git ?|提交|改写|重写)历史|变基|强制推送|强推",
    ),
    "accessSecret": _words(
        r"secret|credential|password|token|api[ _-]?key|\.env",
        "密钥|机密|凭[据证]|密码|令牌",
    ),
    "deleteFile": _words("delet|rm -", "删除"),
    "installDependency": _words("install|dependenc", "安装|依赖"),
    "changePermission": _words("chmod|chown|sudo", "(?:修改|更改|变更)权限"),
    "sendMessage": _words(r"send\w* (?:\w+ )?(?:e?mail|message)", "发送?(?:邮件|消息)"),
    "spendMoney": _words("pay(?:s|ing|ments?)?(?![a-z])|purchas|spend", "付款|付费|支付|购买"),
    "networkAccess": _words("network|internet", "网络|联网"),
}
# With one of these, a rule that names a side effect limits it.
_has_limit = _words(
    r"never|not(?![a-z])|don['’]t|no(?![a-z])|ask|approv|confirm|permission|only|avoid|forbid|before",
    "不要|不得|不能|不可|不许|不准|禁止|严禁|切勿|别|未经|确认|批准|审批|同意|询问",
)
_NO_BREAK_SPACE = regex("[\xa0\u2007\u202f]")


class Layered(NamedTuple):
    """`title` is the file's top heading, if no layer holds it."""

    layers: list[dict[str, Any]]
    title: str


class _Section(NamedTuple):
    """Text before the first heading has level 0. `spans` are its inline code spans."""

    level: int
    heading: str
    head: list[str]
    body: list[str]
    spans: list[str]


def layered(text: str) -> Layered:
    """Every line is kept, but for a heading that only repeats its layer's name. No token is."""
    front_matter, markdown = split_front_matter(unify_line_ends(without_issued_tokens(text)))
    sections = list(_sections(markdown))
    headed = [section for section in sections if section.level]
    is_titled = len(headed) > 1 and [s for s in headed if s.level == 1] == headed[:1]
    title = headed[0] if is_titled else None

    sorted_sections: dict[str, list[_Section]] = {name: [] for name in LAYER_NAMES}
    if front_matter:
        sorted_sections["source"].append(_Section(0, "", [], front_matter.split("\n"), []))
    for name, section in _sort(sections, title):
        if name == "source" and len(headed) <= 1:
            section, risks = _split_risks(section)
            sorted_sections["risk"] += [risks] if risks.body else []
        if section.head or _joined(section.body):
            sorted_sections[name].append(section)
    kept_apart = ""
    if title and sorted_sections["source"] == [title] and not _joined(title.body):
        kept_apart, sorted_sections["source"] = title.heading, []
    layers = [_layer(name, own) for name, own in sorted_sections.items() if own]
    return Layered(layers, kept_apart)


@cache
def _parser() -> MarkdownIt:
    # A heading right under a line of HTML, such as `<rules>`, is still meant as one.
    return MarkdownIt("commonmark").disable("html_block")


def _parse(markdown: str) -> list[Token]:
    """Text pasted from a web page has no-break spaces, even after `#` and `-`."""
    return _parser().parse(_NO_BREAK_SPACE.sub(" ", markdown))


def _split_risks(section: _Section) -> tuple[_Section, _Section]:
    """Where no heading sorts the rules, each item or paragraph that limits a side effect is a risk.

    A list stays whole with a line such as `Never:` that leads in to it.
    """
    lines, risky, lead_in = section.body, set[int](), None
    for token in _parse("\n".join(lines)):
        is_block = token.type in ("paragraph_open", "bullet_list_open", "ordered_list_open")
        if not token.map or token.level != (0 if is_block else 1):
            continue
        first, last = token.map
        if token.type.endswith("list_open"):
            first = last if lead_in is None else lead_in
        elif token.type not in ("paragraph_open", "list_item_open"):
            continue
        text = _joined(lines[first:last])
        is_lead_in = token.type == "paragraph_open" and text.endswith((":", "："))
        lead_in = first if is_lead_in and _has_limit(text) else None
        if _has_limit(text) and _approvals(text):
            risky.update(range(first, last))
    rest = [line for number, line in enumerate(lines) if number not in risky]
    risks = [lines[number] for number in sorted(risky)]
    return section._replace(body=rest), _Section(0, "", [], risks, [])


def _approvals(text: str) -> list[str]:
    """A phrase may have any kind of space in it, or a line break."""
    text = " ".join(text.split())
    return [effect for effect, is_in in _APPROVALS.items() if is_in(text)]


def _sections(markdown: str) -> Iterator[_Section]:
    lines, tokens = markdown.split("\n"), _parse(markdown)
    starts = [n for n, t in enumerate(tokens) if t.type == "heading_open" and not t.level]
    places = [tokens[n].map or [0, 0] for n in starts]
    ends = [first for first, _last in places] + [len(lines)]
    if _joined(lines[: ends[0]]):
        yield _Section(0, "", [], lines[: ends[0]], [])
    following = [*starts[1:], len(tokens)]
    for start, after, (first, last), end in zip(starts, following, places, ends[1:], strict=False):
        inline = (child for token in tokens[start + 2 : after] for child in token.children or ())
        spans = [child.content for child in inline if child.type == "code_inline"]
        level, heading = int(tokens[start].tag[1]), tokens[start + 1].content
        yield _Section(level, heading, lines[first:last], lines[last:end], spans)


def _sort(sections: list[_Section], title: _Section | None) -> Iterator[tuple[str, _Section]]:
    """Each section's layer. With no keyword, or under a risk section, it takes its parent's."""
    around: list[tuple[int, str]] = []
    for section in sections:
        own = next((name for name, is_in in _HEADINGS.items() if is_in(section.heading)), "")
        if section is title or not section.level:
            yield own if own and _joined(section.body) else "source", section
            continue
        around = [(level, name) for level, name in around if level < section.level]
        outer = around[-1][1] if around else "source"
        name = own if own and outer != "risk" else outer
        around.append((section.level, name))
        yield name, section


def _layer(name: str, sections: list[_Section]) -> dict[str, Any]:
    parts = [_joined(section.head + section.body) for section in sections]
    if sections[0].heading.lower() == name and (body := _joined(sections[0].body)):
        parts[0] = body
    content = "\n\n".join(parts)
    data: dict[str, Any] = {}
    if name == "commands" and (spans := [span for s in sections for span in s.spans]):
        data = {"commands": list(dict.fromkeys(spans))}
    elif name == "risk" and (found := _approvals(content)):
        data = {"requiresApproval": found, "inferred": True}
    return {"name": name, **({"data": data} if data else {}), "content": content}


def _joined(lines: list[str]) -> str:
    """The lines as one text, without the blank lines at both ends."""
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return "\n".join(lines[filled[0] : filled[-1] + 1]) if filled else ""
