"""The playground in headless Chromium. With THIMBLE_SCREENSHOT set to a path, the last test saves its picture there."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(unavailable):
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        unavailable("Chromium is not on PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    """A page that may neither throw, break its content policy, nor reach another server."""
    page = browser.new_page(viewport={"width": 1200, "height": 740}, device_scale_factor=1.5)
    faults, hosts = [], set()
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    yield page
    page.close()
    assert not faults
    assert len(hosts) == 1


@pytest.fixture
def unlocked(page, tiny, key):
    page.goto(tiny)
    expect(page.get_by_role("alert")).to_contain_text("API key")
    page.get_by_label("API key").fill(key)
    page.get_by_role("button", name="Unlock").click()
    expect(page.locator("#tools-status")).to_have_text("2 tools")
    return page


def ask(page, request):
    page.get_by_label("Request").fill(request)
    page.get_by_label("Request").press("Enter")
    expect(page.locator("#send")).to_have_text("Send")


def test_calls_scores_and_timings(unlocked):
    ask(unlocked, "turn the hall lights off")
    expect(unlocked.locator(".call.delivered")).to_contain_text('set_lights{"room": "hall", "state": "off"}')
    expect(unlocked.locator("#shortlist > div").first).to_have_text(re.compile(r"set_lights-?\d+\.\d\d"))
    expect(unlocked.locator("#confidence")).to_have_text(re.compile(r"[01]\.\d\d"))
    expect(unlocked.locator("#timings")).to_contain_text(re.compile(r"decode\d+\.\d ms"))
    ask(unlocked, "tell me a joke")
    expect(unlocked.locator(".call")).to_contain_text("No call")


def test_edited_tools_are_used(unlocked, tiny_tools):
    unlocked.get_by_label("Tools").fill(json.dumps(tiny_tools).replace('"integer"', '"integer", "maximum": 3'))
    ask(unlocked, "timer for 5 minutes")
    expect(unlocked.locator(".call.withheld")).to_contain_text("not_allowed")
    unlocked.get_by_role("button", name="Restore").click()
    ask(unlocked, "timer for 5 minutes")
    expect(unlocked.locator(".call.delivered")).to_contain_text('"minutes": 5')


def test_mistakes_are_shown_as_text(unlocked):
    unlocked.get_by_label("Tools").fill("[{")
    ask(unlocked, "hello")
    expect(unlocked.get_by_role("alert")).to_contain_text("not valid JSON")
    unlocked.get_by_label("Tools").fill(json.dumps([{"name": "<b>f</b>", "description": "", "parameters": 7}]))
    ask(unlocked, "hello")
    expect(unlocked.get_by_role("alert")).to_contain_text("<b>f</b>")


def test_a_phone_does_not_scroll_sideways(unlocked):
    unlocked.set_viewport_size({"width": 375, "height": 700})
    ask(unlocked, "turn the hall lights off")
    assert unlocked.evaluate("document.documentElement.scrollWidth") == 375


def test_the_example_on_smol(page, smol):
    page.goto(smol)
    page.locator("#examples button").first.click()
    expect(page.locator(".call.delivered")).to_have_count(2)
    expect(page.locator("#shortlist .left-out")).to_have_count(2)
    ask(page, "turn on the kitchen lights and set the thermostat to 45")
    expect(page.locator(".call.delivered")).to_contain_text('{"room": "kitchen", "state": "on"}')
    expect(page.locator(".call.withheld")).to_contain_text("not_allowed")
    if path := os.environ.get("THIMBLE_SCREENSHOT"):
        page.mouse.move(0, 0)
        page.screenshot(path=path)
