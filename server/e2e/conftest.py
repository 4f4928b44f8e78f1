"""Builds the thimble command and serves models with it, for tests that use real clients."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TINY = ROOT / "testdata/needle/needle3-trained.cact"


@pytest.fixture(scope="session")
def unavailable():
    """Skips a test for want of something, but fails it in CI."""
    return pytest.fail if os.environ.get("CI") == "true" else pytest.skip


@pytest.fixture(scope="session")
def thimble(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    subprocess.run(["go", "build", "-o", folder, "./cmd/thimble"], cwd=ROOT, check=True)
    return next(folder.iterdir())


@contextlib.contextmanager
def serving(thimble, *flags, key=""):
    command = [thimble, "serve", "--json", "--port", "0", "--sink-disk", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"THIMBLE_API_KEY": key}) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()
    assert process.returncode == 0 or os.name == "nt", "the server did not shut down cleanly"


@pytest.fixture(scope="session")
def tiny_tools():
    """The two tools that the tiny model knows."""
    return json.loads(json.loads(TINY.with_suffix(".json").read_text())["cases"][0]["tools_json"])


@pytest.fixture(scope="session")
def key():
    return "the-key-of-the-test"


@pytest.fixture(scope="session")
def tiny(thimble, tiny_tools, key, tmp_path_factory):
    """The URL of the tiny model, with a key and standing tools."""
    tools = tmp_path_factory.mktemp("tools") / "tools.json"
    tools.write_text(json.dumps(tiny_tools))
    with serving(thimble, "--model", TINY, "--no-date", "--tools", tools, key=key) as url:
        yield url


@pytest.fixture(scope="session")
def smol(thimble, unavailable):
    """The URL of the default model, with no key and no tools."""
    fetch = subprocess.run([thimble, "fetch", "smol"], capture_output=True, text=True, check=False)
    if fetch.returncode:
        unavailable(f"smol could not be fetched: {fetch.stderr}")
    with serving(thimble) as url:
        yield url
