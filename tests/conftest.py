"""Fixtures for every Python test."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("NARROWFP_BUILD", ROOT / "build")).resolve()
EXIT_SKIPPED = 77

# `import narrowfp` gives the build's package, here and in the programs that tests start.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = str(BUILD / "python")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    """The build folder under test, with bin/, lib/, include/ and share/."""
    return BUILD


@pytest.fixture(scope="session")
def shared():
    """Other people's tests and GPU captures, which are kept outside the project."""
    folder = Path(os.environ.get("NARROWFP_SHARED", ROOT.parent / "shared")).resolve()
    if not folder.is_dir():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{folder} is missing; NARROWFP_SHARED names the shared folder")
    return folder


@pytest.fixture(scope="session")
def gpu():
    """The name of the NVIDIA GPU. Without one a test is skipped, or under `make test-gpu` fails."""
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    done = shutil.which(query[0]) and subprocess.run(
        query, capture_output=True, text=True, check=False
    )
    if not done or done.returncode != 0:
        give_up = pytest.fail if os.environ.get("NARROWFP_NEEDS_GPU") else pytest.skip
        give_up("there is no NVIDIA GPU")
    return done.stdout.splitlines()[0]


@pytest.fixture(scope="session")
def narrowfp_cli(build):
    """Run `narrowfp ARGS...`, check its exit status, and return the finished process."""

    def run(*args, status=0, **options):
        command = [build / "bin/narrowfp", *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def real_model():
    """The folder of a small language model with bf16 weights. For tests labelled `peers`."""
    from huggingface_hub import snapshot_download

    files = ["*.json", "model.safetensors", "merges.txt"]
    return Path(snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files))


def pytest_sessionfinish(session, exitstatus):
    """Let CTest report a run in which everything was skipped as skipped, not as passed."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if exitstatus == 0 and outcomes.get("skipped") and not outcomes.get("passed"):
        session.exitstatus = EXIT_SKIPPED
