"""Small profiles in each profiler's layout."""

import csv
import io
import json


def instructions(prefix="sm", suffix="", unit="inst", **counts):
    name = "{}__sass_thread_inst_executed_op_{}_pred_on.sum{}"
    return {name.format(prefix, op, suffix): (unit, value) for op, value in counts.items()}


BASE = {"gpu__time_duration.sum": ("us", "12.50"), "dram__bytes.sum": ("Mbyte", "4.00")}
SAXPY = {**BASE, **instructions(fadd="1,000", fmul="2,000", ffma="1,000,000")}
"""2,003,000 FLOP, 4 MB and 12.5 µs."""


def launch(metrics=SAXPY, name="saxpy(float, int)", grid="(64, 1, 1)", cc="8.0"):
    return {"Kernel Name": name, "Block Size": "(256, 1, 1)", "Grid Size": grid, "CC": cc}, metrics


def _csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **{"quoting": csv.QUOTE_ALL, **dialect}).writerows(rows)
    return text.getvalue()


def long_csv(*launches, **dialect):
    rows = [["ID", "Process ID", *launches[0][0], "Section Name", "Metric Name", "Metric Unit", "Metric Value"]]
    for number, (facts, metrics) in enumerate(launches):
        rows += [[number, 77, *facts.values(), "Metrics", name, *cell] for name, cell in metrics.items()]
    return _csv(rows, **dialect)


def wide_csv(*launches):
    facts, metrics = launches[0]
    rows = [["ID", "Process ID", *facts, *metrics], [""] * (2 + len(facts)) + [unit for unit, _ in metrics.values()]]
    rows += [[n, 77, *f.values(), *(value for _, value in m.values())] for n, (f, m) in enumerate(launches)]
    return _csv(rows)


def _window_rows(launches):
    titles = [f"{name} [{unit}]" if unit else name for name, (unit, _) in launches[0][1].items()]
    rows = [["ID", "Function Name", "Grid Size", "Block Size [block]", *titles]]
    for number, (facts, metrics) in enumerate(launches):
        sizes = (facts[key].strip("()").replace(" ", "    ") for key in ("Grid Size", "Block Size"))
        rows.append([number, facts["Kernel Name"], *sizes, *(value for _, value in metrics.values())])
    return rows


def window_csv(*launches):
    return "\ufeff" + _csv(zip(*_window_rows(launches), strict=True), quoting=csv.QUOTE_MINIMAL)


def window_wide_csv(*launches):
    return "\ufeff" + _csv(_window_rows(launches), quoting=csv.QUOTE_MINIMAL)


def operator(name, start, duration, *inputs, dtype="float", thread=1, **args):
    """An input is a shape, a scalar's text, or None."""
    recorded = {
        "Input Dims": [given if isinstance(given, list) else [] for given in inputs],
        "Input type": [
            dtype if isinstance(given, list) else "" if not given else "ScalarList" if "[" in given else "Scalar"
            for given in inputs
        ],
        "Concrete Inputs": [given if isinstance(given, str) else "" for given in inputs],
    }
    return [_event("cpu_op", name, start, duration, thread, recorded | args)]


def kernel(name, launched, duration, category="kernel", thread=1, **args):
    """A launch call at that time, and the kernel that it starts much later."""
    link = {"correlation": 1000 * thread + launched}
    return [
        _event("cuda_runtime", "cudaLaunchKernel", launched, 1, thread, link),
        _event(category, name, 9000 + launched, duration, 7, {**link, "device": 0, **args}),
    ]


def _event(category, name, start, duration, thread, args):
    return {
        "ph": "X",
        "cat": category,
        "name": name,
        "pid": 1,
        "tid": thread,
        "ts": start,
        "dur": duration,
        "args": args,
    }


def trace(*events, device="NVIDIA H100 80GB HBM3"):
    document = {"traceEvents": [event for group in events for event in group]}
    return json.dumps({**document, "deviceProperties": [{"id": 0, "name": device}]}, indent=1)


def nccl_log(rows, columns="type redop root", ranks=8, per_host=8, program=None, device="NVIDIA H100 80GB HBM3"):
    return "\n".join(
        [
            *([f"# Collective test starting: {program}"] if program else []),
            "# nThread 1 nGpus 1 minBytes 8 maxBytes 1073741824 step: 2(factor) warmup iters: 5 iters: 20",
            "# Using devices",
            *(
                f"#  Rank {n:2} Group  0 Pid 4{n} on host{n // per_host} device {n % per_host} [0x07] {device}"
                for n in range(ranks)
            ),
            "#                                        out-of-place              in-place",
            f"#   size   count {columns}   time algbw busbw #wrong   time algbw busbw #wrong",
            "#    (B) (elements)          (us) (GB/s) (GB/s)    (us) (GB/s) (GB/s)",
            *rows,
            "# Avg bus bandwidth    : 1.5\n",
        ]
    )


def nccl_row(busbw, cells="float sum -1"):
    """1 GB in 10 ms, which is 100 GB/s."""
    return f"  1000000000  250000000 {cells}  10000.0  100.00  {busbw:.2f}  0  12500.0  80.00  {busbw * 0.8:.2f}  0"


NERSC = """\
# roofs in GB/s and GFLOP/s
memroofs 14336 2996.77 828.758
mem_roof_names 'L1' 'L2' 'HBM'
comproofs 7068.86
comp_roof_names 'FMA'

AI_L1 0.8653
AI_L2 2.2503
AI_HBM 2.5848
FLOPS 2085.76
labels 'solver, tuned'
"""


def nsight_text(*launches):
    lines, rule = ["[77] app@127.0.0.1"], f"    {'-' * 75} {'-' * 11} {'-' * 12}"
    for facts, metrics in launches:
        sizes = f"{facts['Grid Size']}x{facts['Block Size']}"
        lines += [f"  {facts['Kernel Name']} {sizes}, Context 1, Stream 7, Device 0, CC {facts['CC']}", rule]
        rows = {"Metric Name": ("Metric Unit", "Metric Value")} | metrics
        header, *body = (f"    {name:75} {unit:>11} {value:>12}" for name, (unit, value) in rows.items())
        lines += [header, rule, *body, rule, "", "    OPT   The Duration of this kernel is 5 us too long.", ""]
    return "\n".join(lines)


NSYS = """\
 ** CUDA API Summary (cuda_api_sum):

 Time (%)  Total Time (ns)  Num Calls  Avg (ns)        Name
 --------  ---------------  ---------  --------  ----------------
    100.0        9,000,000      1,060   8,490.6  cudaLaunchKernel

 ** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):

 Time (%)  Total Time (ns)  Instances  Avg (ns)      GridXYZ              Name
 --------  ---------------  ---------  --------  --------------  ----------------------
     80.0          800,000         20  40,000.0   256    4    1  gemm<float, 2>(int, T)
     20.0          200,000      1,000     200.0     8    1    1  add

 ** CUDA GPU MemOps Summary (by Time) (cuda_gpu_mem_time_sum):

 Time (%)  Total Time (ns)  Count  Avg (ns)           Operation
 --------  ---------------  -----  --------  ----------------------------
    100.0            4,224      3   1,408.0  [CUDA memcpy Host-to-Device]
"""


def key_averages(*rows, total="4.000ms", prefix=""):
    """A row is a name, its time on the host, its own and its whole on the GPU, its calls and its MFLOPs."""
    titles = "Self CPU %,Self CPU,CPU total,CPU time avg,Self CUDA,CUDA total,CUDA time avg,# of Calls,Total MFLOPs"

    def line(name, *cells):
        return f"{prefix}{name:>30}  " + "".join(f"{cell:>13}  " for cell in cells)

    rule = line("-" * 30, *["-" * 13] * 9)
    body = [line(name, "1.00%", *[host] * 3, own, whole, "1us", *rest) for name, host, own, whole, *rest in rows]
    return "\n".join([rule, line("Name", *titles.split(",")), rule, *body, rule, f"Self CUDA time total: {total}"])


def pmc_csv(*dispatches, name="k(float*, int)"):
    """Each dispatch takes 20 µs, and has the counters of the first unless it has its own."""
    rows = [["Dispatch_ID", "Kernel_Name", "GPU_ID", "Grid_Size", *dispatches[0], "Start_Timestamp", "End_Timestamp"]]
    for number, counters in enumerate(dispatches):
        start = 17_144_456_566_597_851 + 50_000 * number
        rows.append([number, name, 2, 1024, *(dispatches[0] | counters).values(), start, start + 20_000])
    return _csv(rows, quoting=csv.QUOTE_MINIMAL)


def counter_csv(counters, dispatches=2, process=7):
    titles = "Correlation_Id Dispatch_Id Agent_Id Process_Id Grid_Size Kernel_Name Counter_Name Counter_Value"
    rows = [[*titles.split(), "Start_Timestamp", "End_Timestamp"]]
    for name, value in counters.items():
        rows += [[n, n, "Agent 2", process, 64, "k", name, value, n * 9000, n * 9000 + 3000] for n in range(dispatches)]
    return _csv(rows, quoting=csv.QUOTE_NONNUMERIC)


def likwid_region(name, seconds, calls, metrics, group="MEM_DP"):
    threads = [f"HWThread {number}" for number in range(len(seconds))]
    metrics = {"Runtime (RDTSC) [s]": seconds} | metrics
    rows = [["Region Info", *threads], ["RDTSC Runtime [s]", *seconds], ["call count", *[calls] * len(seconds)]]
    rows += [["Metric", *threads], *([title, *values] for title, values in metrics.items())]
    rows += [["Metric", "Sum", "Min", "Max"], *([f"{t} STAT", sum(v), min(v), max(v)] for t, v in metrics.items())]
    return f"Region {name}, Group 1: {group}\n" + "".join(f"| {' | '.join(map(str, row))} |\n+--+\n" for row in rows)
