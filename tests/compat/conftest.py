"""What the kept scripts share. SKERRY names the program, and PLUGIN the library of cpp/plugin.cpp."""

import json
import os
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent


@pytest.fixture(autouse=True)
def _in_this_folder(monkeypatch):
    monkeypatch.chdir(HERE)


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def assert_holds(got, wanted, where=""):
    """Later releases may add keys, and change the last bits of floats."""
    if isinstance(wanted, dict):
        for key in wanted:
            assert_holds(got[key], wanted[key], f"{where}.{key}")
    elif isinstance(wanted, list):
        assert len(got) == len(wanted), where
        for index, entry in enumerate(wanted):
            assert_holds(got[index], entry, f"{where}[{index}]")
    elif isinstance(wanted, int | float):
        assert got == pytest.approx(wanted, rel=1e-3, abs=1e-3), where
    else:
        assert got == wanted, where


@pytest.fixture(scope="session")
def plugin():
    import skerry

    skerry.load_plugin(os.environ["PLUGIN"])
