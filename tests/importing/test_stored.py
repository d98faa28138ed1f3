"""A project as `import` of 0.2.0 wrote it. The files under tests/stored are never updated."""

import shutil
from pathlib import Path

from tests.commands import edit, findings
from tests.importing.imported import imported


def test_its_hashes_hold_until_a_source_changes(project):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "version-2", project, dirs_exist_ok=True)
    assert findings() == [] and "Made nothing" in imported(".").out
    edit("AGENTS.md", "brief", "long"), edit("skill/SKILL.md", "整理", "删除")
    assert findings() == ["profiles/agents-profile.yaml source-changed"]
    edit("trust/tidy-trust.yaml", "level: unknown", "level: reviewed")
    changed = ["profiles/agents-profile.yaml", "trust/tidy-trust.yaml"]
    assert findings() == [f"{path} source-changed" for path in changed]
