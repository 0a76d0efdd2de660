import shutil
from pathlib import Path

from conftest import CLIP, DEMO, FACE_MESH, examples_in


def test_the_examples_of_the_manual_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CLIP, "clip.mp4")
    for model in DEMO.glob("*.tflite"):
        shutil.copy(model, ".")
    Path("face_mesh.yaml").write_text(FACE_MESH.read_text().replace("../../.deps/demo/", ""))
    exec("\n".join(code for code in examples_in("python.md") if "skerry.ray" not in code), {})
    table = {}
    exec("\n".join(examples_in("results.md")), table)
    assert table["faces"].frame.tolist() == list(range(120))
    printed = capsys.readouterr().out
    assert printed.count("(1, 468, 2)") == 120 and "clip.mp4 119 0 1" in printed and "camera 99" in printed
    assert len(Path("out.jsonl").read_text().splitlines()) == 120
