"""Redraw the README's pictures from a real run: python docs/images/draw.py

It needs what `make test-full` needs.
"""

import html
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent
ARGUMENTS = "fit examples/kinetics.csv --target rate --loss relative --seed 0 --time 1 --report rate.html"
TERMINAL = """<meta charset="utf-8"><body style="margin: 0"><pre style="display: inline-block; margin: 0;
    padding: 20px 24px; background: #14181f; color: #e6eaf0; font: 14px/1.45 monospace">
<b style="color: #6fabf0">$ eqsift {}</b>\n<span style="color: #98a3b3">{}</span>{}</pre>"""

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    shutil.copytree(HERE.parents[1] / "examples", Path(folder, "examples"))
    command = [sys.executable, "-m", "eqsift", *shlex.split(ARGUMENTS)]
    run = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=True)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1200, "height": 900})
    page.set_content(TERMINAL.format(*map(html.escape, (ARGUMENTS, run.stderr, run.stdout))))
    page.locator("pre").screenshot(path=HERE / "terminal.png")
    page.goto(Path(folder, "rate.html").as_uri())
    page.screenshot(path=HERE / "report.png")
