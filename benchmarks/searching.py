"""A search beside NVIDIA's aiconfigurator, where that is on the path. Both start anew for each run."""

import json
import os
import shutil
import sys

from benchmarks.measuring import ROOFLINE, Row, median_seconds, output, run

_BUILD = "build llm model=llama-3-70b phase=serve context=2000 output=500 tp=8 --machine h100-sxm -o"
_SEARCH = """--vary tp=1,2,4,8,16 --vary pp=1,2,4,5,8 --vary batch=1:1000:1
--machine h100-sxm --machine h200 --machine b200 --machine mi300x
--where expected_time_to_first_token<=500ms --where expected_time_per_token<=33.3ms
--maximize expected_tokens_per_second_per_device --json"""
_THEIRS = """cli default --model-path meta-llama/Meta-Llama-3.1-70B --total-gpus 32 --system h100_sxm
--isl 2000 --osl 500 --ttft 500 --tpot 33.3"""


def measure(folder):
    run(*ROOFLINE, *_BUILD.split(), document := folder / "serving.roofline")
    os.environ["HF_HUB_OFFLINE"] = "1"

    def search():
        assert json.loads(output(*ROOFLINE, "search", document, *_SEARCH.split()))["candidates"] == 100_000

    work = "search 100,000 candidates over four machines, start-up included"
    if program := shutil.which("aiconfigurator"):
        ours, theirs = median_seconds(search, lambda: run(program, *_THEIRS.split()), repeats=3)
        yield Row(work, ours, "aiconfigurator on one machine", theirs, 0.1)
    else:
        (ours,) = median_seconds(search, repeats=3)
        print(f"aiconfigurator is not on the path, so there is no ratio. To {work}: {ours:.2f} s.", file=sys.stderr)
