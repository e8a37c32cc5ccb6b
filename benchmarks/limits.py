"""Each limit is refused by name under a cap on memory, sooner than the largest allowed table is read."""

import json
import os
import resource
import subprocess
import zipfile

from benchmarks import tables
from benchmarks.measuring import ROOFLINE, Row, median_seconds, run
from roofline_gui.document.state import Parameter, State, table_of
from roofline_gui.formats import native

_CAP_BYTES = 2**30


def refused(words, *arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (_CAP_BYTES, _CAP_BYTES))

    done = subprocess.run([*ROOFLINE, "analyze", *arguments], capture_output=True, encoding="utf-8", preexec_fn=cap)
    assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (2, True, False), done.stderr


def inflating_workbook(folder):
    with (
        zipfile.ZipFile(tables.xlsx_file(folder, 10)) as small,
        zipfile.ZipFile(path := folder / "inflating.xlsx", "w", zipfile.ZIP_DEFLATED) as large,
    ):
        for name in small.namelist():
            with large.open(name, "w", force_zip64=True) as member:
                member.write(small.read(name))
                for _ in range(3 * 2**6 if name.endswith("sheet1.xml") else 0):
                    member.write(b" " * 2**24)
    return path


def measure(folder):
    (long := folder / "long.csv").write_text("Kernel,GFLOP,GB\n" + "a,1,2\n" * 5_000_000, "utf-8")
    (wide := folder / "wide.csv").write_text(
        ("Kernel,GFLOP,GB" + ",x" * 20_000 + "\n") + ("a,1,2" + ",3" * 20_000 + "\n") * 200, "utf-8"
    )
    (huge := folder / "huge.csv").write_text("Kernel,GFLOP,GB\n", "utf-8")
    os.truncate(huge, 3 * 2**30)
    native.write(State(parameters=table_of([Parameter("x", 1.0)])), document := folder / "limits.roofline")
    rows = {"kernels": {"columns": ["flops"], "rows": [[1]] * 1_000_001}}
    (long_document := folder / "long.roofline").write_text(
        json.dumps(json.loads(document.read_text("utf-8")) | rows), "utf-8"
    )
    cases = {
        "5,000,000 rows of CSV": ("1,000,000", long),
        "1,000,001 rows in a document": ("1,000,000", long_document),
        "20,000 columns": ("16,384", wide),
        "a file of 3 GiB": ("2 GiB", huge),
        "a zip that unpacks to 3 GiB": ("2 GiB", inflating_workbook(folder)),
        "a formula of 9,000 characters": ("8,192", document, "--set", "x==" + "1" * 9_000),
        "a formula of 65 levels": ("64 levels", document, "--set", "x==" + "(" * 65 + "1" + ")" * 65),
        "SEQUENCE(10000,1000)": ("100,000", document, "--set", "x==SUM(SEQUENCE(10000,1000))"),
    }
    read = "import sys, pathlib, roofline_gui.formats.reading as r; r.read_file(pathlib.Path(sys.argv[1]))"
    allowed = tables.csv_file(folder, 1_000_000)
    (baseline,) = median_seconds(lambda: run(ROOFLINE[0], "-c", read, allowed), repeats=3, warm_up=False)
    for name, case in cases.items():
        (taken,) = median_seconds(lambda case=case: refused(*case), repeats=3, warm_up=False)
        yield Row(f"refuse {name}, in 1 GiB", taken, "reading 1,000,000 rows of CSV", baseline, 1)
