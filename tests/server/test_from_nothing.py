"""An object of each kind, with every field of its schema, written by accepting suggestions."""

import pytest
from lsprotocol import types as lsp

from huoban_lsp.project.source import from_text
from huoban_lsp.schema import catalog
from huoban_lsp.schema.shape import definition
from tests.cases import share
from tests.lsp import editor
from tests.typist import VS_CODE, Typist

# A file's name, how it starts, and its line end.
STYLES = {
    "block": ("new.yaml", "$0", "\n"),
    "crlf": ("new.yaml", "# 新文件\n$0", "\r\n"),
    "flow": ("new.yaml", "{apiVersion: huoban.dev/v1alpha1$0}", "\n"),
    "json": ("new.json", '{"apiVersion": "huoban.dev/v1alpha1"$0}', "\n"),
}
FREE_TEXT = ["初稿", "mine", "example.com/mine", "https://a.test", "KEY", "a" * 40]
FREE_TEXT += ["sha256:" + "a" * 64]
# Enough to take each type of Requirement, Adapter source, Artifact and input.
ROUNDS = {"Skill": 9, "Adapter": 7, "Artifact": 9, "Flow": 4, "Run": 4}


class Walk:
    """Follows the schema, and returns the data that it means to have written.

    Wherever there is a choice, `round` picks one. Only free text, numbers and the first letter
    of a key are typed.
    """

    def __init__(self, typist, kind, round, in_brackets):
        self.typist, self.kind, self.round, self.in_brackets = typist, kind, round, in_brackets

    def pick(self, options):
        return options[self.round % len(options)]

    async def go_on(self):
        await (self.typist.type(",") if self.in_brackets else self.typist.enter())

    async def start(self, key):
        """With no list open, a key's first letter opens one."""
        if not self.typist.shown:
            await self.typist.type(key[0])

    async def leave(self):
        if self.in_brackets:
            self.typist.escape()
            await self.typist.tab()

    async def mapping(self, base, route, data):
        while key := self.next_key(base.narrow(data), data):
            if data:
                await self.go_on()
            await self.start(key)
            await self.typist.accept(key, route or self.kind)
            data[key] = await self.value(base.narrow(data).fields[key], f"{route}.{key}".strip("."))
            await self.leave()
        return data

    def next_key(self, shape, data):
        others = shape.alternatives and set(shape.alternatives) - {self.pick(shape.alternatives)}
        keys = (key for key in shape.current_fields if key not in data and key not in others)
        return next(keys, None)

    async def value(self, shape, route):
        if shape.type == "array":
            return await self.items(shape.item, route)
        if shape.type != "object":
            return await self.scalar(shape, route)
        if shape.current_fields:
            return await self.mapping(shape, route, {})
        if not shape.keys.uses:
            await self.typist.type('"desk": "news"')
            return {"desk": "news"}
        name = self.pick(self.typist.labels)
        await self.typist.accept(name)
        data = {name: await self.value(shape.others, f"{route}.{name}")}
        await self.leave()
        return data

    async def items(self, shape, route):
        """Two of a mapping, since the second is the one that has to find its indent."""
        if shape.type != "object":
            return [await self.scalar(shape, route, is_item=True)]
        if not shape.fields:
            await self.typist.type("{}")
            return [{}]
        items = []
        for _number in range(2):
            if items:
                await self.go_on()
            items.append(await self.item(shape, route))
        return items

    async def item(self, shape, route):
        key, data = shape.required[0], {}
        await self.start(key)
        label = f"{{{key}}}" if self.in_brackets else key
        label = f"- {key}" if f"- {key}" in self.typist.labels else label
        await self.typist.accept(label, route)
        data[key] = await self.value(shape.fields[key], f"{route}.{key}")
        await self.leave()
        await self.mapping(shape, route, data)
        await self.leave()
        return data

    async def scalar(self, shape, route, is_item=False):
        typist = self.typist
        files = [item.label for item in typist.shown if item.kind != lsp.CompletionItemKind.Folder]
        if shape.values or shape.type == "boolean" or (files and shape.type != "integer"):
            label = self.kind if route == "kind" else self.pick(files)
            if route == "spec.flowRef.name":
                label = "publish-article"
            await typist.accept(label)
            is_boolean = shape.type != "string" and label in ("true", "false")
            return label == "true" if is_boolean else label
        if shape.type == "integer":
            number = shape.get("maximum", 2)
            await typist.type(str(number))
            return number
        text = next(filter(shape.accepts, FREE_TEXT))
        needs_quotes = typist.name.endswith(".json") and is_item
        await typist.type(f'"{text}"' if needs_quotes else text)
        return text


@pytest.mark.parametrize("style", STYLES)
async def test_every_field_of_every_kind_is_written_by_accepting_suggestions(newsroom, style):
    name, start, newline = STYLES[style]
    in_brackets = start.startswith("{")
    async with editor(newsroom, **VS_CODE) as e:
        kinds = catalog.kinds()
        for kind in kinds if style == "block" else share(kinds, one_in=3, seed=style):
            rounds = range(ROUNDS.get(kind, 1)) if style == "block" else [list(STYLES).index(style)]
            for round in share(rounds, one_in=4):
                typist = Typist(e, name, start, newline)
                if not in_brackets:
                    await typist.open_list()
                    await typist.accept("apiVersion")
                walk = Walk(typist, kind, round, in_brackets)
                data = await walk.mapping(definition(kind), "", {"apiVersion": catalog.API_VERSION})
                [document] = from_text(name, typist.text).documents
                assert document.root.data == data, typist.text
                assert document.is_well_formed, (document.verdict.findings, typist.text)
                assert typist.text.count("\n") == typist.text.count(newline)
                e.close(name)
