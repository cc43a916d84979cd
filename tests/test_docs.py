"""Run the code in the README and the docs, page by page, in a folder that holds the examples.

That is each `python` block and each `eqsift` line of a `sh` block, unless `<!-- not run: why -->` is above.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run.*?-->\n+)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def steps(page):
    for skipped, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python" and not skipped:
            yield language, code
        elif language in ("sh", "bash") and not skipped:
            commands = re.findall(r"^(?:\.venv/bin/)?eqsift (.*)", code.replace("\\\n", ""), re.MULTILINE)
            yield from (("sh", command) for command in commands)


@pytest.mark.parametrize("page", [page for page in PAGES if any(steps(page))], ids=lambda page: page.name)
def test_the_code_runs(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    namespace = {"__name__": "__main__"}
    for language, code in steps(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            done = subprocess.run(
                f"{shlex.quote(sys.executable)} -m eqsift {code}", shell=True, capture_output=True
            )
            assert done.returncode == 0, (code, done.stderr.decode())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
