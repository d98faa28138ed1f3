"""The completion script, run by bash."""

import shlex
import subprocess

import pytest

from tests.commands import not_on_windows, run, write


@not_on_windows("needs bash")
def test_bash_completes_commands_options_values_and_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("script", run("completion", "bash").raw), write("流程.yaml", "")
    cases = {
        "pref": "preflight",
        "check --output-f": "--output-format",
        "check --output-format sa": "sarif",
        "check 流": "流程.yaml",
        "new Pol": "Policy",
        "derive policy 流": "流程.yaml",
        "export a --out 流": "流程.yaml",
        "rule unknown-ev": "unknown-event",
    }
    lines = ["source ./script", "function=$(complete -p huoban-lsp | grep -o '_shtab[a-z_]*')"]
    for typed in cases:
        words = ["huoban-lsp", *typed.split()]
        lines.append(f"COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}")
        lines.append('$function; echo "${COMPREPLY[*]}"')
    done = subprocess.run(["bash", "-c", "\n".join(lines)], capture_output=True, encoding="utf-8")
    assert done.stdout.splitlines() == list(cases.values()), done.stderr


@pytest.mark.parametrize("shell", ["zsh", "fish", "tcsh", "powershell"])
def test_the_other_shells_get_a_script(shell):
    assert "error-on-warning" in run("completion", shell, "--locale", "zh").out
