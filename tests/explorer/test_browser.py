"""The explorer in a real browser. Set MHQG_SCREENSHOTS to a folder to keep a picture of each step."""

import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import nbformat
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=90_000)


@contextmanager
def serving(folder, *command):
    """Start a server on a free loopback port, and yield the address that it prints."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    private = {f"JUPYTER{name}_DIR": str(folder / name) for name in ("_CONFIG", "_RUNTIME", "LAB_WORKSPACES")}
    server = subprocess.Popen(
        [sys.executable, "-m", *command, "--no-browser", f"--port={port}"],
        cwd=folder,
        env=os.environ | private | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    try:
        yield next(
            found[0]
            for line in server.stdout
            if (found := re.search(rf"http://\S+:{port}/\S*token=\w+", line))
        )
    finally:
        for process in [*psutil.Process(server.pid).children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.communicate()


@pytest.fixture
def page(chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_page(viewport={"width": 1400, "height": 1250})
        browser.close()


def click_through(page, folder, name):
    def picture(step):
        if keep := os.environ.get("MHQG_SCREENSHOTS"):
            page.screenshot(path=Path(keep, f"{name}-{step}.png"))

    def press(label):
        page.get_by_role("button", name=label, exact=True).click()

    def tab(label):
        page.get_by_role("tab", name=label).click()

    expect(page.get_by_text("Reader's answer")).to_be_visible()
    card = page.locator(".mathjax_ignore").first
    before = card.inner_text()
    press("Next")
    expect(card).not_to_have_text(before, use_inner_text=True)
    page.get_by_label("Mark differences from").select_option("gold")
    expect(page.locator("del").first).to_be_visible()
    press("Export as HTML")
    expect(page.get_by_text("Wrote ")).to_be_visible()
    picture("case")

    search = page.get_by_placeholder("Search passages")
    search.fill("no such words")
    expect(page.get_by_text("No case matches")).to_be_visible()
    search.fill("")
    page.get_by_label("A", exact=True).select_option("ruby")
    tab("Inside A")
    expect(page.get_by_text("Sub-question")).to_be_visible()
    press("Load the model and look inside")
    expect(page.get_by_alt_text("Block weights by token")).to_be_visible()
    picture("inside")

    tab("What if")
    page.get_by_label("Answer", exact=True).fill("")
    press("Regenerate with A")
    expect(page.get_by_text("Give an answer")).to_be_visible()
    page.get_by_label("Answer", exact=True).fill("1821")
    press("Regenerate with A")
    expect(page.get_by_text("Checks without a reader")).to_be_visible()
    picture("what-if")

    tab("Rate blind")
    expect(search).to_be_hidden()
    page.get_by_label("Your name").fill(name)
    press("Start or resume")
    expect(page.get_by_text("Question 1 of")).to_be_visible()
    for criterion in range(3):
        page.locator(".widget-toggle-buttons").nth(criterion).get_by_text("4").click()
    expect(page.get_by_text(re.compile(r"^1 of \d+ rated"))).to_be_visible()
    assert (folder / "ratings" / f"{name}.jsonl").read_text().count('"mark": 4') == 3
    press("Start or resume")
    expect(page.get_by_text("Question 2 of")).to_be_visible()
    press("Show all raters' results")
    expect(page.get_by_text("Krippendorff")).to_be_visible()
    picture("rate")


def test_served_alone_with_voila(finished, page, tmp_path):
    with serving(tmp_path, "mhqg_lib", "explore", str(finished), "--theme", "dark") as address:
        page.goto(address, timeout=120_000)
        click_through(page, finished, "voila")


def test_in_jupyterlab(finished, page, tmp_path):
    cell = nbformat.v4.new_code_cell(
        f"from mhqg_lib.views.explorer import Explorer\nExplorer({str(finished)!r})"
    )
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "e.ipynb")
    quiet = ["--LabApp.news_url=", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with serving(
        tmp_path, "jupyterlab", "--allow-root", "--LabApp.extension_manager=readonly", *quiet
    ) as address:
        page.goto(address.replace("/lab?", "/lab/tree/e.ipynb?"), timeout=120_000)
        expect(page.get_by_text(re.compile(r"\| Idle"))).to_be_visible()
        page.locator(".jp-Notebook .cm-content").first.click()
        page.keyboard.press("Control+Enter")
        click_through(page, finished, "lab")
