"""A file that was read is never written to, under any name and from any front end."""

import shutil
from pathlib import Path

import pytest

import roofline_gui as roofline
from roofline_gui.formats.files import bundled_folder

TABLE = "Kernel,GFLOP,GB\na,66,11\n"
NEVER = "never written to"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.csv").write_text(TABLE, "utf-8")


@pytest.mark.parametrize("name", ["l.roofline", "l.xlsx", "l.csv", "l.json", "l.png"])
@pytest.mark.parametrize("command", [["analyze"], ["compare"], ["sweep", "--vary", "B3=1,2"]])
def test_the_source_through_a_link(cli, command, name, link):
    link("k.csv", name)
    result = cli(*command, "k.csv", "-o", "first.json", "-o", name)
    assert (result.status, NEVER in result.err, "(k.csv)" in result.err) == (2, True, True)
    assert (Path("k.csv").read_text("utf-8"), Path("first.json").exists()) == (TABLE, False)


@pytest.mark.parametrize("command", [["calc"], ["analyze", "k.csv"], ["compare", "k.csv"], ["build", "gemm"]])
@pytest.mark.parametrize("name", ["m.roofline", "m.roofline+sustained", "m.roofline#NVIDIA H100 SXM"])
def test_a_machines_file(cli, command, name):
    cli("machines", "h100-sxm", "-o", "m.roofline")
    before = Path("m.roofline").read_bytes()
    assert NEVER in cli(*command, "--machine", name, "-o", "m.roofline").err
    assert NEVER in cli("machines", name, "-o", "m.roofline").err
    assert Path("m.roofline").read_bytes() == before


def test_a_models_file(cli, symlink):
    shutil.copy(bundled_folder("models") / "llama-3-70b.toml", "model.toml")
    symlink("model.toml", "out.json")
    assert NEVER in cli("build", "llm", "model=model.toml", "-o", "out.json").err


def test_a_document_is_replaced_only_by_itself(cli, symlink):
    roofline.new().set(n=1).save("d.roofline")
    assert cli("analyze", "d.roofline", "--set", "n=2", "-o", "d.roofline").status == 0
    symlink("d.roofline", "d.csv")
    assert NEVER in cli("analyze", "d.roofline", "-o", "d.csv").err
    assert roofline.open("d.roofline")["n"] == 2


def test_python_remembers_its_files_after_a_change_of_folder(cli, tmp_path, monkeypatch):
    cli("machines", "h200", "-o", "m.roofline")
    doc = roofline.open("k.csv").use(Path("m.roofline"))
    monkeypatch.chdir(tmp_path.parent)
    for shown in (doc, doc.compare(["b200"])):
        for name in ("k.csv", "m.roofline"):
            with pytest.raises(roofline.RooflineError, match=NEVER):
                shown.save(tmp_path / name)
