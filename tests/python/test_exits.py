"""Ctrl-C, forks, and the end of a process that has work in flight."""

import contextlib
import signal
import subprocess

import onnx
import pytest
from conftest import CLIP, FACE_MESH, run_script, start_script

import skerry as sk


def test_exit_with_async_inference_in_flight_a_hundred_times(tmp_path):
    model = """<ir_version: 8, opset_import: ["": 13]> pool (float[1,3,256,256] x) => (float[1,3,248,248] y) {
        y = MaxPool<kernel_shape = [9, 9]>(x)
    }"""
    onnx.save(onnx.parser.parse_model(model), tmp_path / "pool.onnx")
    # Forks of a process that has only imported Skerry save most of the time, and each ends as a script does.
    printed = run_script(
        f"""
        for run in range(100):
            if os.fork() == 0:
                model = sk.load_model("pool.onnx", mode="async", requests=4, input={{"color": "rgb"}})
                raw = sk.infer(model, x)
                pipeline = sk.compile(x, sk.op(lambda same: same)(raw) if run % 2 else raw, backends=["opencv"])
                stream = pipeline.stream({str(CLIP)!r} if run % 3 else lambda: np.zeros((9, 9, 3), np.uint8))
                next(stream)
                if run % 5 < 2:
                    del model, raw, pipeline, stream
                sys.exit()
            print(os.wait()[1], end="")
        """,
        cwd=tmp_path,
    )
    assert printed == "0" * 100


@pytest.mark.parametrize(
    "work",
    [
        "for _ in pipeline.stream(lambda: picture): started.set()",
        "while True: pipeline(picture); started.set()",
        "while True: next(pipeline.stream(lambda: picture), None); started.set()",
    ],
)
@pytest.mark.parametrize("step", ["sk.canny(x)", "sk.op(lambda a: time.sleep(0.001) or a)(x)"])
def test_exit_while_daemon_threads_work(work, step):
    run_script(
        f"""
        pipeline, picture, started = sk.compile(x, {step}), np.zeros((256, 256), np.uint8), threading.Event()
        def work():
            try:
                {work}
            except sk.Error as error:
                assert "Python is exiting" in str(error)
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        started.wait()
        """
    )


def test_no_source_starts_its_thread_once_python_is_exiting():
    printed = run_script(
        """
        import atexit, concurrent.futures
        pipeline = sk.compile(x, x)
        atexit._run_exitfuncs()
        print(concurrent.futures.ThreadPoolExecutor().submit(pipeline.stream, [[1]]).exception())
        """
    )
    assert printed.startswith("Python is exiting")


def test_exit_completes_the_files_of_an_open_stream(x, tmp_path):
    run_script(f"stream = sk.compile(x, x).stream({str(CLIP)!r}, save={{'x': 'out.mp4'}}); next(stream)", cwd=tmp_path)
    assert len(list(sk.compile(x, x).stream(tmp_path / "out.mp4"))) == 1


@pytest.mark.parametrize(
    "work",
    [
        "for r in sk.compile(x, sk.canny(x)).stream(lambda: np.zeros((64, 64), np.uint8)): r.frame or print('ready')",
        "stream = sk.compile(x, x).stream(lambda: time.sleep(999)); print('ready'); list(stream)",
        "os.mkfifo('pipe'); stream = sk.compile(x, x).stream('pipe'); print('ready'); list(stream)",
        "sk.compile(x, sk.op(lambda _: print('ready') or time.sleep(999))(x))([1])",
    ],
)
def test_ctrl_c(work, tmp_path):
    with start_script(work, cwd=tmp_path) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=120)[1].endswith("KeyboardInterrupt\n")
            assert process.returncode == -signal.SIGINT
        finally:
            process.kill()


def test_ctrl_c_again_ends_a_process_whose_op_is_stuck():
    with start_script(
        "list(sk.compile(x, sk.op(lambda _: print('ready') or time.sleep(999))(x)).stream([[1]]))"
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            for _ in range(200):
                process.send_signal(signal.SIGINT)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.5)
            assert process.returncode in (130, -signal.SIGINT)
        finally:
            process.kill()


@pytest.mark.parametrize("use", ["pipeline([1])", "pipeline.stream([[1]])", "next(stream)"])
def test_a_fork_is_refused_and_ends_without_touching_its_parents_work(use, tmp_path):
    printed = run_script(
        f"""
        idle = sk.load({str(FACE_MESH)!r})
        idle(np.zeros((9, 9, 3), np.uint8))
        pipeline = sk.compile(x, x + 1)
        stream = pipeline.stream([[1]] * 50, results="out.jsonl")
        next(stream)
        import warnings
        warnings.filterwarnings("ignore", "This process .* is multi-threaded")  # From Python 3.12 on.
        if os.fork() == 0:
            signal.alarm(100)
            try:
                {use}
            except sk.Error as error:
                print(error)
            stream.close()
            del idle
            sys.exit()
        print(os.wait()[1], len(list(stream)))
        """,
        cwd=tmp_path,
    )
    assert "spawn" in printed and printed.endswith("\n0 49\n")
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 50
