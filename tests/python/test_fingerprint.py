"""What makes a run on many machines take a folder's results for another pipeline's."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from conftest import run_script

import skerry as sk
from skerry._fingerprint import fingerprint


@dataclass
class Limits:
    low: object


def keep(value, **_):
    return value


def test_each_kind_of_keyword_counts(x):
    def kinds(n):
        plain = [n, n / 4, str(n), bytes([n]), Path(str(n)), np.float32(n + 9), np.full(2000, n), [[n]], {n}, {"k": n}]
        return [*plain, Limits(Limits(n)), SimpleNamespace(low=n), (np.sin, np.cos)[n % 2], (min, max)[n % 2]]

    def of(step):
        return tuple(fingerprint(sk.compile(x, step)))

    for one, same, other in zip(kinds(1), kinds(1), kinds(2), strict=True):
        assert of(sk.op(keep)(x, k=one)) == of(sk.op(keep)(x, k=same)) != of(sk.op(keep)(x, k=other)), one
    assert of(sk.op(functools.partial(keep, k=1))(x)) != of(sk.op(functools.partial(keep, k=2))(x))
    assert of(sk.op(keep)(sk.op(keep)(x, k=1), k=2)) != of(sk.op(keep)(sk.op(keep)(x, k=2), k=1))
    assert of(sk.op(keep)(x, a=1, b=2)) == of(sk.op(keep)(x, b=2, a=1))


def test_it_is_the_same_in_every_process():
    code = """
        import logging
        from skerry._fingerprint import fingerprint
        keywords = {"names": set("abcdefgh"), "key": lambda: 0, "mark": object(), "log": logging.getLogger("a")}
        print(fingerprint(sk.compile(x, sk.op(lambda a, **_: a)(x, **keywords))))
    """
    first, second = (run_script(code, env={**os.environ, "PYTHONHASHSEED": seed}) for seed in "12")
    assert first == second


def test_the_image_ops_of_earlier_releases_keep_theirs(monkeypatch):
    """A new parameter with a default would change it, and Ray would refuse to go on from those releases' folders."""
    monkeypatch.chdir(Path(__file__).parents[1] / "compat")
    assert fingerprint(sk.load("image_ops.yaml"))[0] == (
        "cf3f15fb8418960200e12d191023919f3ba3041190619f4be44668ba67bf07d0"
    )
