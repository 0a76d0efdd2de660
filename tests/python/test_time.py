"""Gates, windows, looking back and ahead, and cycles."""

import gc
import pickle
import weakref
from xml.etree import ElementTree

import pytest
from conftest import PROGRAM, run_script

import skerry as sk


def run(pipeline, *numbers):
    outputs = (result[pipeline.outputs[0]] for result in pipeline.stream([[number] for number in numbers]))
    return [None if output is None else output.squeeze().tolist() for output in outputs]


@pytest.mark.parametrize(
    ("make", "wanted"),
    [
        (lambda x: sk.when(x, if_=x > 2), [None, 5, None, 7]),
        (lambda x: sk.when(x, unless=x > 2), [1, None, 2, None]),
        (lambda x: sk.coalesce(sk.when(x, if_=x > 6), sk.every(-x, n=2), 0), [-1, 0, -2, 7]),
        (lambda x: sk.previous(x), [1, 1, 5, 2]),
        (lambda x: sk.previous(x, initial=0), [0, 1, 5, 2]),
        (lambda x: sk.previous(x, initial=-x), [-1, 1, 5, 2]),
        (lambda x: sk.upcoming(x, frames=2), [2, 7, 7, 7]),
        (lambda x: sk.window(x, size=3), [None, None, [1, 5, 2], [5, 2, 7]]),
        (lambda x: sk.count(sk.op(lambda n: [[0, 0, 1, 1]] * int(n[0]), returns=sk.Type.regions())(x)), [1, 5, 2, 7]),
    ],
)
def test_the_ops(x, make, wanted):
    assert run(sk.compile(x, make(x)), 1, 5, 2, 7) == wanted


def add(a, b):
    return a + b


def running_total(x, plus=sk.add):
    """Its output is made before the cycle is closed, and nothing of Python's holds the closing step."""
    last = sk.feedback(0).named("last")
    pipeline_output = last * 10
    sk.close_cycle(last, plus(x, last))
    return pipeline_output


@pytest.mark.parametrize("plus", [sk.add, sk.op(add)])
def test_a_cycle_runs_and_pickles(x, plus, tmp_path):
    output = running_total(x, plus)
    gc.collect()
    pipeline = sk.compile(x, {"total": output})
    assert run(pipeline, 1, 5, 2) == run(pipeline.with_outputs("total"), 1, 5, 2) == [0, 10, 60]
    assert pipeline([1])["total"] == 0
    stored, pipeline, output = pickle.dumps(pipeline), None, None
    gc.collect()
    assert run(pickle.loads(stored), 1, 5, 2) == [0, 10, 60]


def test_a_cycle_of_regions_without_an_initial_value(x):
    known = sk.feedback()
    found = sk.op(lambda n: [[0, 0, n[0], n[0]]], returns=sk.Type.regions())(sk.when(x, unless=known))
    boxes = sk.coalesce(found, sk.align(known, scale=0.5))
    sk.close_cycle(known, sk.filter_regions(boxes, min_size=5))
    results = sk.compile(x, {"boxes": boxes}).stream([[8], [99], [6]])
    assert [result["boxes"].boxes.tolist() for result in results] == [[[0, 0, 8, 8]], [[2, 2, 6, 6]], [[0, 0, 6, 6]]]


def test_a_cycle_that_starts_from_another(x):
    outer = sk.feedback(running_total(x, sk.op(add)) + x)
    sk.close_cycle(outer, sk.op(add)(outer, outer))
    gc.collect()
    assert run(sk.compile(x, outer), 3, 0, 0) == [3, 6, 12]


def test_a_cycle_frees_its_functions(x):
    def plus(a, b):
        return a + b

    pipeline = sk.compile(x, running_total(x, sk.op(plus)))
    assert run(pipeline, 1, 1) == [0, 10]
    alive, pipeline, plus = weakref.ref(plus), None, None
    gc.collect()
    assert alive() is None


def test_a_cycle_in_a_file(tmp_path):
    steps = "{last: {op: previous, in: total, initial: 0}, total: {op: add, in: [x, last]}}"
    (tmp_path / "p.yaml").write_text(f"{{skerry: 1, inputs: [x], steps: {steps}, outputs: [total]}}")
    assert run(pickle.loads(pickle.dumps(sk.load(tmp_path / "p.yaml"))), 1, 5, 2) == [1, 6, 8]


def test_a_notebook_draws_a_cycle(x):
    last = sk.feedback(x).named("last")
    smooth = sk.blend(x, last, 0.1).named("smooth")
    sk.close_cycle(last, smooth)
    texts = [element.text for element in ElementTree.fromstring(sk.compile(x, smooth)._repr_svg_()).findall("{*}text")]
    assert {"x", "last", "smooth"} <= set(texts)


def test_mistakes_with_cycles(x):
    last = sk.feedback(0)
    with pytest.raises(sk.UsageError, match="close_cycle"):
        sk.compile(x, x + last)([1])
    with pytest.raises(sk.UsageError, match="no `feedback`"):
        sk.close_cycle(x + last, x)
    with pytest.raises(TypeError, match="two values"):
        sk.close_cycle(last, 1)
    sk.close_cycle(last, x + last)
    with pytest.raises(sk.UsageError, match="closed already"):
        sk.close_cycle(last, x)


def test_a_python_op_of_the_same_name_leaves_the_modules_function_alone(x):
    @sk.op
    def when(number):
        return -number

    assert run(sk.compile(x, sk.when(when(x), if_=x)), 0, 3) == [None, -3]


def test_a_plugins_op_shadows_the_modules_function():
    [plugin] = PROGRAM.parents[1].rglob("libcompat_plugin.so")
    printed = run_script(
        f"""
        taken_before, boxes = sk.count, sk.to_regions(x)
        sk.load_plugin({str(plugin)!r})
        steps = [sk.count(boxes, step=10), taken_before(boxes), getattr(sk, "skerry:count")(boxes)]
        print(*(value.item() for value in sk.compile(x, steps)(np.float32([[0, 0, 1, 1]] * 2)).values()))
        """
    )
    assert printed == "20 2 2\n"
