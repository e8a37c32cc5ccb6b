"""Tables that a guess could get wrong: each reads right, or asks a question whose answers make sense."""

import pytest

from roofline_gui.core.machine import MEMORY
from roofline_gui.document.recalculation import evaluate
from roofline_gui.formats.presets import load_presets
from roofline_gui.formats.tables.choices import AmbiguityError
from roofline_gui.formats.tables.meaning.physics import FASTEST
from tests.formats.tables.tables_support import FAULTS, about, kernels_of, read, refused_with, said

AGGREGATED = (FAULTS / "table_ncu_aggregated_with_count.csv").read_text("utf-8")
ONE_LAUNCH = about([("gemm", 8, 0.02, 0.2), ("axpy", 0.002, 0.012, 0.02)])


def columns(imported, *keys):
    kernels = imported.state.kernels
    return [[kernels[key][row] for row in range(len(kernels))] for key in keys]


def answers(text, table):
    with pytest.raises(AmbiguityError) as asked:
        text(table)
    return asked.value.questions[0].offers


def test_a_letter_inside_a_metric_s_name_is_no_prefix(text):
    assert columns(read(FAULTS / "table_ncu_metric_headers.csv"), "bytes.l2", "bytes.l1") == [
        [0.1, 0.013],
        [0.2, 0.014],
    ]
    assert columns(text("name,GFLOP,Lts T Bytes\na,1,11000000000"), "bytes.l2") == [[11]]
    for header in ("k_bytes", "dram_t_bytes", "bytes_p", "DRAM__T_BYTES.SUM"):
        assert kernels_of(text(f"name,GFLOP,{header}\na,1,11000000000")) == about([("a", 1, 11, None)])


def test_a_letter_that_stands_for_a_prefix(text):
    for headers in ("G_FLOPs,bytes_K", "flops_g_total,K Bytes", "G-FLOPs,Bytes (k)"):
        assert kernels_of(text(f"name,{headers}\na,66,11000000")) == about([("a", 66, 11, None)])


def test_instructions_are_not_operations(text):
    with refused_with("'SQ_INSTS_MFMA' reads like a count of instructions"):
        read(FAULTS / "table_mfma_as_mega_fma.csv")
    for header in ("MFMA", "inst_executed_op_ffma", "FMA instructions"):
        with refused_with("count of instructions"):
            text(f"name,{header},bytes\na,131072,9600000")


def test_totals_beside_a_count(text):
    assert kernels_of(text(AGGREGATED)) == ONE_LAUNCH
    # With other headers no recipe applies, and one total shows the rest to be totals too.
    renamed = AGGREGATED.replace("all FLOPs", "FLOPs")
    assert kernels_of(text(renamed, bytes__l2="lts__t_bytes.sum:B total")) == ONE_LAUNCH
    assert kernels_of(text(renamed.replace(",Time,", ",Total time,"))) == ONE_LAUNCH
    assert "taken as those of one launch" in said(text(renamed))


@pytest.mark.parametrize(
    ("header", "cells"), [("Avg (us)", (200, 20)), ("Time (%)", (80, 20)), ("GFLOP per call", (8, 0.002))]
)
def test_another_column_shows_that_bare_figures_are_totals(text, header, cells):
    table = "name,Calls,GFLOP,MB,ms,AI,GFLOP/s,{}\ngemm,4,32,80,0.8,400,40000,{}\naxpy,10,0.02,120,0.2,0.1667,100,{}"
    assert kernels_of(text(table.format(header, *cells))) == ONE_LAUNCH


def test_tflops_beside_a_time_and_an_intensity():
    path = FAULTS / "table_tflops_rate_beside_time_and_intensity.csv"
    with refused_with("a count .* or a rate"):
        read(path)
    work = 10.737418e3 * 0.0004
    assert kernels_of(read(path, performance="TFLOPs"))[0] == about([("SeqLen 1024", work, work / 256, 0.4)])[0]


@pytest.mark.parametrize(
    ("table", "answer", "kernel"),
    [
        ("GFLOPs,GB,Time (us)\na,14667,0.011,4.5", "'GFLOPs' is a rate", (0.0660015, 0.011, 0.0045)),
        ("GFLOP,GB,Time (us)\na,66,11,4.5", "'Time (us)' is in ms", (66, 11, 4.5)),
        ("GFLOP,GB,Time (ms)\na,66,11000,4.5", "'GB' is in MB", (66, 11, 4.5)),
        ("GFLOP,GB,Calls,Avg (ms)\na,66,1100,100,4.5", "'GB' covers all launches", (66, 11, 4.5)),
        ("TFLOPs,GB,Time (ms)\na,100,11,5", "'TFLOPs' is a rate", (500, 11, 5)),
        ("Work,GB,Time\na,66 PFLOP,11,4.5 ms", "It is right as it is", (66e6, 11, 4.5)),
        ("PFLOP,GB,Time (ms)\na,66,11,4.5", "It is right as it is", (66e6, 11, 4.5)),
    ],
)
def test_a_reading_far_above_any_machine_is_a_question(text, table, answer, kernel):
    mapping = answers(text, "name," + table)[answer]
    assert kernels_of(text("name," + table, **mapping)) == about([("a", *kernel)])


def test_gflops_spelled_as_a_count_among_rates_is_a_question(text):
    assert list(answers(text, "name,GFLOPs,GB/s,ms\na,5000,800,2")) == ["A count", "A rate"]


def test_one_wild_row_is_no_question(text):
    assert len(text("name,GFLOP,GB,ms\na,66,11,4.5\nb,66,11,4.5\nc,66,11,0.00001").state.kernels) == 3


def test_no_gpu_or_cpu_comes_near_the_limits():
    for machine in (each for each in load_presets().built_in if "Cerebras" not in each.name):
        assert max(machine.peaks.values()) < FASTEST["performance"] * 1e12 / 2
        assert machine.tiers[MEMORY].bandwidth < FASTEST["bandwidth.memory"] * 1e12 / 2


def test_only_units_in_which_it_could_run_are_offered(text):
    assert list(answers(text, "name,GFLOP,GB,time\na,66,11,4.5")) == ["ms", "s", "min", "h"]


@pytest.mark.parametrize(
    "table",
    [
        "Results (times in µs, traffic in MB)\nname,GFLOP,Traffic,Time\na,66,11000,4500",
        "Units: GFLOP, GB, milliseconds\n\nname,FLOPs,Bytes,Time\na,66,11,4.5",
        "A100 (80 GB), the second run\nname,GFLOP,GB,Time\na,66,11,0.0045\n\nAll times are in seconds.",
    ],
)
def test_units_in_a_title_or_a_footnote(text, table):
    assert kernels_of(imported := text(table)) == about([("a", 66, 11, 4.5)])
    assert "the text round the table" in said(imported)


@pytest.mark.parametrize("title", ["Sampled every (100 ms)", "Times (min of five)", "Times in ms or in us"])
def test_a_title_that_gives_no_one_unit(text, title):
    with refused_with("In what unit is column 'Time'"):
        text(f"{title}\nname,GFLOP,GB,Time\na,66,11,4.5")


def test_stacked_blocks(text):
    found = kernels_of(read(FAULTS / "table_stacked_blocks.csv"))
    assert (len(found), found[2]) == (4, about([("Order 6 / 1000", 700, 60, 1200)])[0])
    blocks = "Small,naive,tiled\nGFLOP,1,2\nGB,3,4\n\nLarge,fused,\nGFLOP,5,\nGB,6,\n"
    expected = [("Small / naive", 1, 3, None), ("Small / tiled", 2, 4, None), ("Large / fused", 5, 6, None)]
    assert kernels_of(text(blocks)) == about(expected)


def test_a_row_for_each_metric(text):
    table = "Kernel,Metric,Unit,Value\na,Work,GFLOP,66\na,Traffic,GB,11\nb,Work,GFLOP,1\nb,Traffic,GB,2"
    assert kernels_of(text(table)) == about([("a", 66, 11, None), ("b", 1, 2, None)])
    imported = read(FAULTS / "table_long_not_ncu.csv")
    assert columns(imported, "name", "performance", "intensity.memory") == [["solver"], [2.5], [7.5]]


@pytest.mark.parametrize("before", ["", "8\n16\n-- Built --\n"])
def test_units_in_the_cells_of_a_table_with_no_header(text, before):
    imported = text(before + (FAULTS / "table_headerless_units_in_cells.txt").read_text("utf-8") * 3)
    assert [each[0] for each in columns(imported, "intensity.memory", "performance")] == [0.25, 0.325]


def test_cells_as_markdown_has_them(text):
    imported = read(FAULTS / "table_md_cells.md")
    found = columns(imported, "intensity.memory", "performance", "bytes.memory")
    assert found == [[80, 0.125, None], [0.04, 0.005, 0.008], [None, None, 0]]
    assert not evaluate(imported.state).kernels.invalid.any()
    assert kernels_of(text("|name|GFLOP|GB|\n|-|-|-|\n|a|**66**|`11`|")) == about([("a", 66, 11, None)])


def test_mb_in_a_cell_is_not_megabits(text):
    assert kernels_of(imported := text("name,GFLOP,Traffic\na,1,1 Mb")) == about([("a", 1, 2**20 / 1e9, None)])
    assert "read as KiB, MiB" in said(imported)


def test_names_are_not_taken_from_prose(text):
    assert columns(read(FAULTS / "table_name_column.csv"), "name") == [["naive", "fused"]]
    table = "tag,description,GFLOP,GB\na,reads it all from memory,1,1\nb,keeps it all on chip,1,1"
    assert columns(text(table), "name") == [["a", "b"]]


def test_names_and_times_open_unless_other_numbers_may_be_the_work(text):
    assert kernels_of(text("name,Time (ms),Time (%)\na,4.5,100")) == about([("a", None, None, 4.5)])
    with refused_with("No header names"):
        text("name,Time (ms),Aufwand\na,4.5,66")


def test_where_a_bare_time_proves_to_be_a_total_the_work_is_asked_about(text):
    table = "Kernel,Calls,GFLOP,GB,Time (ms),Time %\na,10,100,10,20,66.67\nb,5,10,1,8,26.67\nc,1,10,1,2,6.67\n"
    with refused_with("Is 'GFLOP' for one launch, or the total"):
        text(table)
    assert kernels_of(text(table, flops="GFLOP:total", bytes="GB:total"))[0] == about([("a", 10, 1, 2)])[0]
    assert kernels_of(text(table, flops="GFLOP:each"))[0] == about([("a", 100, 10, 2)])[0]


def test_a_function_s_self_figures_cover_all_its_calls(text):
    table = "Function,Self Time (s),Self GFLOP,Self Memory (GB),Call Count\nloop,2,10,40,100\n"
    assert kernels_of(text(table)) == about([("loop", 0.1, 0.4, 20)])


def test_a_table_that_is_drawn_with_lines(text):
    table = (
        "┏━━━━━━━┳━━━━━━━┳━━━━┓\n┃ Kernel ┃ GFLOP ┃ GB ┃\n┡━━━━━━━╇━━━━━━━╇━━━━┩\n│ big mm │ 66 │ 11 │\n└───┴───┴───┘\n"
    )
    assert kernels_of(text(table)) == [("big mm", 66, 11, None)]


@pytest.mark.parametrize("header", ["gflops,dram_bytes,time_ms", "flops_g,GB/s,time_ms", "Ops (G),GB/s,time_ms"])
def test_what_could_be_a_count_or_a_rate_is_asked_about(text, header):
    with refused_with("a count .* or a rate"):
        text(f"kernel,{header}\na,950,42794603,228\n".replace("42794603", "42794603" if "bytes" in header else "350"))


def test_a_total_time_goes_before_a_time_of_something_else(text):
    table = "kernel,Calls,total_Mult-Adds (M),compile_time_s,Total time (ms)\na,4,2000,155,8\n"
    assert kernels_of(text(table)) == about([("a", 1, None, 2)])


@pytest.mark.parametrize(
    "table",
    [
        "gflops,gb,time_ms\na,66.7,0.8,2",
        "GFLOPS,Traffic (MB),time_ms\na,950,120,2.26",
        "GFLOPs,MB,time_ms\na,950,12,2.26",
        "gflops,bytes\na,950,12582912",
    ],
)
def test_gflops_beside_bytes_is_asked_about_where_it_makes_sense_as_a_rate(text, table):
    assert list(answers(text, "name," + table)) == ["A count", "A rate"]


def test_an_answer_about_one_rate_does_not_make_its_neighbour_the_work(text):
    table = "name,plain_ms,simd_ms,plain_gflops,simd_gflops\na,8,2,10,40"
    assert kernels_of(text(table, time="simd_ms", performance="simd_gflops")) == about([("a", 0.08, None, 2)])


def test_single_precision_is_not_a_single_launch(text):
    imported = text("name,Single precision GFLOPS,GB/s,AI,ms\na,100,400,0.25,2")
    assert (kernels_of(imported), imported.state.precision) == (about([("a", 0.2, 0.8, 2)]), "fp32")


@pytest.mark.parametrize("header", ["bits", "weight_bits", "bit_exact", "cuda_runtime_version", "Critical AI"])
def test_a_setting_is_no_figure(text, header):
    imported = text(f"name,{header},GFLOP,latency_median_us\na,8,66,4500")
    assert set(imported.state.kernels.columns) == {"name", "flops", "time", f"own.{header}"}
    assert kernels_of(imported) == about([("a", 66, None, 4.5)])


def test_a_table_further_down_does_not_change_what_a_column_is(text):
    table = "name,AI,GFLOP/s\na,6 FLOP/B,100\n\nbuffer,size,time\nx,32 kB,1\ny,16 MB,2"
    assert columns(text(table), "intensity.memory", "performance") == [[6], [0.1]]


@pytest.mark.parametrize("header", ["Total median (ms)", "Total min time (ms)"])
def test_a_statistic_of_a_total_is_a_total(text, header):
    assert kernels_of(text(f"name,GFLOP,GB,Calls,{header}\na,66,11,10,45")) == about([("a", 66, 11, 4.5)])


def test_blocks_that_stand_beside_others_do_not_take_their_labels(text):
    blocks = "Small,naive,,Misses,naive\nGFLOP,1,,L2 miss rate,0.1\nGB,3,,Time (s),0.2\nLarge,naive\nGFLOP,5\nGB,6\n"
    assert kernels_of(imported := text(blocks)) == [("Small / naive", 1, 3, None), ("Large / naive", 5, 6, None)]
    assert "Other blocks start in column D" in said(imported)


def test_a_bandwidth_is_held_against_data_that_was_worked_out(text):
    table = "name,ms,GFLOP/s,AI,Achieved BW (GB/s)\na,2,400,0.25,{}"
    assert "by a factor of 20" in said(text(table.format(80)))
    assert "differs" not in said(text(table.format(1600)))


def test_a_guess_of_a_count_that_the_intensity_belies_is_a_question(text):
    assert list(answers(text, "name,gflops,GB,AI\na,5000,3,4")) == ["A count", "A rate"]


@pytest.mark.parametrize(("count", "is_said"), [(1, True), (48, False)])
def test_a_total_far_above_its_rows_is_pointed_out(text, count, is_said):
    table = f"name,GFLOP,GB,Count\na,1,1,{count}\nb,2,1,{count}\nTotal (48 blocks),144,96,\n"
    assert ("'Total (48 blocks)' is 48 times the sum of the rows" in said(text(table))) == is_said


def test_an_inference_is_a_launch(text):
    table = "name,GFLOPS per inference,GFLOP/s,AI\na,4,80,2"
    assert kernels_of(text(table)) == about([("a", 4, 2, 50)])


@pytest.mark.parametrize("header", ["gflops_sustained,GB", "Bandwidth (GB/s),BW (% of peak)"])
def test_a_measured_figure_is_no_roof_for_being_the_same_in_each_row(text, header):
    rows = "a,200,3\n" * (3 if "sustained" in header else 1)
    assert "the machine's roof" not in said(text(f"name,{header}\n{rows}"))


def test_a_flag_is_no_name(text):
    rows = "".join(f"{n % 2},{'NT'[n % 2]},{n},1\n" for n in range(6))
    assert "name" not in text("Padded kernels,Transpose,GFLOP,GB\n" + rows).state.kernels.columns


def test_one_figure_in_two_units_is_no_question(text):
    table = "name,m,n,k,avg_ms,gflops,tflops\na,1000,1000,1000,4,500,0.5"
    assert kernels_of(text(table)) == about([("a", 2, None, 4)])
    assert kernels_of(text("name,GFLOP,traffic_gb,traffic_mb\na,1,1,1024")) == about([("a", 1, 1.024, None)])


@pytest.mark.parametrize("twin", ["Median (ms)", "Avg (ms)"])
def test_a_count_of_a_thousand_is_no_prefix(text, twin):
    table = f"name,GFLOP per call,GB per call,Calls,Time (ms),{twin}\na,66,11,1000,45000,45"
    assert kernels_of(text(table)) == about([("a", 66, 11, 45)])


def test_a_metric_that_was_measured_several_times(text):
    rows = "".join(f"{name},Time (ms),{time}\n" for name in "ab" for time in (5, 6, 7))
    assert [row[::3] for row in kernels_of(text("kernel,metric,value\n" + rows))] == [
        (name, time) for name in "ab" for time in (5, 6, 7)
    ]


def test_a_block_s_column_without_a_name_is_called_by_its_letter(text):
    assert [row[0] for row in kernels_of(text("Small,x,\nGFLOP,1,2\nGB,3,4\nLarge\nGFLOP,5,6\nGB,7,8"))][:2] == [
        "Small / x",
        "Small / C",
    ]


def test_a_total_over_rows_with_no_work_is_only_skipped(text):
    assert "times the sum" not in said(text("name,GFLOP,GB\na,0,1\nb,0,2\nTotal,0,3"))


def test_flops_without_a_prefix_beside_a_bandwidth_are_a_count(text):
    assert kernels_of(text("name,FLOPs,GB/s,ms\na,66000000000,2000,5")) == about([("a", 66, 10, 5)])


def test_a_minimum_that_the_rate_shows_to_cover_all_launches_is_asked_about(text):
    """6 GFLOP at 3 TFLOP/s take 2 ms, and four launches 8."""
    table = "kernel,GFLOP,{},TFLOP/s,Calls\na,6,{},3,4\nb,30,{},3,10\n"
    each = about([("a", 6, None, 2), ("b", 30, None, 10)])
    assert kernels_of(text(table.format("min time (ms)", 2, 10))) == each
    with refused_with("for one launch, or the total"):
        text(table.format("min time (ms)", 8, 100))
    assert kernels_of(text(table.format("min time (ms)", 8, 100), time="min time:total")) == each
    assert [row[3] for row in kernels_of(text(table.format("time per call (ms)", 8, 100)))] == [8, 100]


@pytest.mark.parametrize("work", ["GFLOP", "Total GFLOPs", "GFLOPs per call", "FLOPs (G)"])
def test_a_sure_count_is_kept_beside_a_rate_that_differs(text, work):
    imported = text(f"kernel,{work},GB,time (ms),TFLOPS\na,20,1,2,11.5\n")
    assert kernels_of(imported) == about([("a", 20, 1, 2)]) and "differs" in said(imported)


@pytest.mark.parametrize("headers", ["GFLOPs,MB,FLOP/B", "GFLOPS,GB/s,FLOP/B"])
def test_a_count_or_rate_that_the_other_columns_contradict_is_asked_about(text, headers):
    with refused_with("a count .* or a rate"):
        text(f"kernel,{headers}\na,67,140,313\nb,40,2700,1.3\n")


def test_a_count_with_its_prefix_apart_needs_no_question_beside_a_bandwidth(text):
    assert kernels_of(text("kernel,FLOPs (G),GB/s,ms\na,6,500,4\n")) == about([("a", 6, 2, 4)])


def test_the_size_of_a_data_set_is_not_its_traffic(text):
    table = "kernel,GFLOP,data set,time (ms),GB/s\na,6,2 kB,4,500\n"
    assert kernels_of(text(table)) == about([("a", 6, 2, 4)])
    assert kernels_of(text("kernel,GFLOP,DRAM traffic set A (GB)\na,6,2\n")) == about([("a", 6, 2, None)])
