"""The language and the encoding of what commands print."""

import pytest

from huoban_lsp import i18n
from tests.commands import edit, spawn


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({"LANGUAGE": "fr:zh_CN"}, "zh"),
        ({"LANGUAGE": "fr:en_GB:zh_CN"}, "en"),
        ({"LANGUAGE": "ca:cs::zh_TW:en"}, "zh"),
        ({"LANGUAGE": "C:zh_CN"}, "en"),
        ({"LANGUAGE": "fr", "LANG": "zh_CN.UTF-8"}, "en"),
        ({"LANGUAGE": "", "LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LC_ALL": "C.UTF-8", "LANG": "zh_CN.UTF-8"}, "en"),
    ],
)
def test_the_first_language_that_we_speak(monkeypatch, variables, language):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    i18n.set_locale()
    assert i18n.language() == language


@pytest.mark.parametrize("encoding", ["ascii", "gbk", "cp1252"])
def test_a_pipe_gets_utf_8(newsroom, encoding):
    env = {"PYTHONIOENCODING": encoding}
    edit("flows/news-brief.yaml", "flowInput: 线索", "flowInput: 线😀")
    assert "`线😀`" in spawn("check", env=env).out
    assert "没有.yaml" in spawn("check", "没有.yaml", env=env).err
