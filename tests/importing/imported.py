"""Runs `import`, and holds it to what every import promises."""

from pathlib import Path

from tests.commands import data, findings, run, tree


def skill_md(name, more="", body="Do the work.\n"):
    return f"---\nname: {name}\n{more}---\n\n{body}"


def imported(*arguments, status=0):
    """No file changes, `check` finds nothing, and a second import makes nothing."""
    before = tree()
    result = run("import", *arguments)
    assert result.status == status, result
    after = tree()
    assert before.items() <= after.items()
    assert after == before or findings() == []
    assert run("import", *arguments).status == status and tree() == after
    return result


def objects(kind):
    found = (document for path in sorted(Path().rglob("*.yaml")) for document in data(path))
    return {each["metadata"]["name"]: each for each in found if each["kind"] == kind}


def effects(name):
    return set(objects("Adapter")[name]["spec"]["sideEffects"]["declared"])


def layers(name):
    return {layer["name"]: layer for layer in objects("Profile")[name]["spec"]["layers"]}
