import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("module_support")


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """No preference of the user's has a say. The usual cache stays, so that compiled kernels serve again."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"))
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        for name in list(os.environ):
            if name.startswith(("gputools_", "XDG_CONFIG_HOME")):
                patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
