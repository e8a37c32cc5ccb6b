import csv
from dataclasses import replace

import pytest
from pytest import approx

import roofline_gui as roofline
from roofline_gui.document.state import Fact, table_of
from roofline_gui.formats import native
from roofline_gui.formula.parse import Formula
from tests.comparing import llm_like

# 11 GB and 1 GB for each item must fit. An item takes 66 GFLOP, at 989 TFLOP/s on both machines.
QUESTION = ("--vary", "batch=1:256:1", "--machine", "h100-sxm", "--machine", "h200")


@pytest.fixture
def file(tmp_path):
    native.write(llm_like(), path := tmp_path / "work.roofline")
    return path


def test_the_json(cli, file):
    report = cli("search", file, *QUESTION, "--where", "time<=3ms", "--maximize", "tokens_per_second", "--json").json
    best, (h100, h200) = report["best"], report["machines"]
    assert (report["candidates"], report["feasible"]) == (512, 44)
    # From a batch of 35 the H200 is compute-bound, and the rate rises no further.
    assert (best["machine"], best["values"], h200["best"]) == ("h200", {"batch": 35}, best)
    assert best["facts"]["tokens_per_second"] == approx(989e12 / 66e9, rel=1e-3)
    assert [each["values"]["batch"] for each in report["frontier"]] == [34, 35]
    assert report["frontier"][0]["total"]["time"] == approx(11e9 / 4.8e12)
    assert (h100["best"], h100["nearest"]["fails"]) == (None, [{"result": "time", "relation": "<=", "limit": 0.003}])


def test_nothing_qualifies(cli, file):
    arguments = "search", file, *QUESTION, "--where", "time<=2ms", "--maximize", "batch"
    report = cli(*arguments, "--json").json
    assert (report["best"], report["frontier"], report["feasible"]) == (None, [], 0)
    assert "H200: The nearest is batch=34. Time at best is 2.29 ms and must be at most 2 ms: 15% too high." in (
        cli(*arguments).out
    )


def test_the_best_document_and_the_frontier_are_written(cli, file, tmp_path):
    document, frontier = tmp_path / "best.roofline", tmp_path / "frontier.csv"
    out = cli(
        "search", file, *QUESTION, "--where", "time<=4ms", "--maximize", "batch", "-o", document, "-o", frontier
    ).out
    assert ["batch", "59", "59"] in [line.split() for line in out.splitlines()]
    best = roofline.open(document)
    assert (best["batch"], best.results()["machine"]["id"]) == (59, "h100-sxm")
    assert cli("search", document).out == out
    assert cli("search", document, "--where", "time<=3ms", "--json").json["best"]["values"] == {"batch": 44}
    rows = list(csv.DictReader(frontier.read_text("utf-8-sig").splitlines()))
    assert [(row["batch"], float(row["Time at best (ms)"])) for row in rows if row["Best"] == "TRUE"] == [
        ("59", approx(59 * 66 / 989, rel=1e-3))
    ] * 2


def test_prices(cli, file):
    arguments = "search", file, *QUESTION, "--minimize", "cost", "--json", "--price", "h200=$3.60"
    report = cli(*arguments).json
    assert (report["best"]["machine"], report["best"]["currency"]) == ("h200", "$")
    assert report["best"]["total"]["cost"] == approx(11e9 / 4.8e12 / 1000)
    assert any("H100 SXM: It has no price" in each for each in report["warnings"])
    assert cli(*arguments, "--price", "h100-sxm=2").json["best"]["machine"] == "h100-sxm"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "Say what to vary, as in --vary batch=1:1024"),
        (QUESTION, "Name a result to --maximize or --minimize"),
        ((*QUESTION, "--maximize", "batch", "--minimize", "time"), "one goal"),
        ((*QUESTION, "--vary", "batch=3", "--minimize", "time"), "twice"),
        ((*QUESTION, "--minimize", "cost", "--price", "b200=3"), "'b200', which is not one of h100-sxm or h200"),
        ((*QUESTION, "--minimize", "cost", "--price", "h200=cheap"), "must be an amount"),
        ((*QUESTION, "--minimize", "cost", "--price", "h200=-1"), "must be an amount"),
        ((*QUESTION, "--minimize", "time", "--where", "time<="), "not a condition"),
    ],
)
def test_refusals(cli, file, arguments, words):
    result = cli("search", file, *arguments)
    assert (result.status, words in result.err) == (2, True), result.err


def test_from_python(file):
    document = roofline.open(file, machine="h100-sxm")
    study = roofline.search(document, {"batch": range(1, 100)}, maximize="batch")
    assert (study.best["batch"], document["batch"]) == (study.results()["best"]["values"]["batch"], 1)
    assert study.best["batch"] == int(document["machine_capacity"] - 11)
    assert document.search({"batch": "200"}, maximize="batch").best is None
    with pytest.raises(roofline.RooflineError, match="not both"):
        document.search({"batch": [1]}, maximize="batch", minimize="time")


@pytest.mark.parametrize("machines", [("h100-sxm",), ("h100-sxm", "h200")])
def test_a_sweep_shows_several_results_and_a_row_by_its_name(cli, tmp_path, machines):
    facts = [Fact("Wait for two", Formula("=2*workload_time"), "ms"), Fact("Half", Formula("=batch/2"))]
    native.write(replace(llm_like(), summary=table_of(facts)), path := tmp_path / "rows.roofline")
    arguments = ["sweep", path, "--vary", "batch=1:20:1", *(f"--machine={each}" for each in machines)]
    arguments += ["--show", "wait for two", "--show", "Half", "--show", "Work"]
    point = cli(*arguments, "--json").json["points"][2]
    assert point["results"] == approx({"wait for two": 22e9 / 3.35e12, "Half": 1.5, "Work": 198e9})
    assert point["result"] == point["results"]["wait for two"]
    assert all(words in cli(*arguments).out for words in ("Wait for two", "6.57 ms", "Half", "198 GFLOP"))


def test_a_fraction_of_a_count_is_no_candidate(cli, tmp_path):
    cli("build", "gemm", "m=4", "--machine", "h100-sxm", "-o", path := tmp_path / "gemm.roofline")
    assert "with m=3." in cli("search", path, "--vary", "m=0.5,1.5,3", "--minimize", "time").out
    assert "Needs a whole number: m." in cli("search", path, "--vary", "m=0.5", "--minimize", "time").out
