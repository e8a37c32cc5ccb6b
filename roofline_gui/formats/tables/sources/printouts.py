"""Cutting into cells what some tools print on a terminal, with no one separator and with other text round it."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator

from roofline_gui.core.errors import RooflineError
from roofline_gui.formats.encoding import plain_text

Cutter = Callable[[Iterable[str]], Iterator[list[str]]]

_SHAPE_OR_WORD = re.compile(r"\[[^\]]*\]+|\S+")
_METRIC = re.compile(r"\s*(\d+)\s+([a-z]\w+)\s.*\s((?:\w+ \(\d+\))|[^\s(]+)")
_HEADING = re.compile(r"(?:==\d*=*)? *(GPU activities|API calls|\w+ result|Open(?:ACC|MP)[ \w()]*|Range):")
_ACTIVITY = re.compile(r"(?: *GPU activities:)?\s*([\d.]+)%\s+\S+s\s+(\d+)\s+(\S+s)\s+\S+s\s+\S+s\s+([^\[\s].*)")


def _nvprof(lines: Iterable[str]) -> Iterator[list[str]]:
    """As its CSV has them, with the times of its summary as one more metric."""
    yield ["Device", "Kernel", "Invocations", "Metric Name", "Avg", "Time(%)"]
    device, kernel, on_gpu, in_ranges = "", "", True, False
    for line in lines:
        if heading := _HEADING.match(line):
            # Each NVTX range lists its kernels once more.
            in_ranges = heading[1] == "NVTX result" or (in_ranges and heading[1] != "Profiling result")
            on_gpu = heading[1] in ("GPU activities", "Profiling result") and not in_ranges
        if line.startswith('Device "'):
            device = line[7:].strip('"')
        elif line.lstrip().startswith("Kernel: "):
            kernel = line.lstrip()[8:]
        elif on_gpu and (found := _ACTIVITY.fullmatch(line)):
            yield [device, found[4], found[2], "Duration", found[3], found[1]]
        elif kernel and (found := _METRIC.fullmatch(line)):
            yield [device, kernel, *found.groups(), ""]


def _torchinfo(lines: Iterable[str]) -> Iterator[list[str]]:
    """With its own total as a last row, and a tree in ASCII drawn as the usual one."""
    header, has_work, is_over = list[str](), False, False
    for line in (re.sub(r"^( *(?:\| {4})*)\+ ", lambda tree: tree[1].replace("|", "│") + "├─", each) for each in lines):
        if line.lstrip().startswith("Layer (type"):
            yield (header := re.split(r"\s{2,}| (?=\w+ Shape|Param [#%]|Mult-Adds|Trainable)", line.strip()))
            has_work, is_over = has_work or "Mult-Adds" in header, False
        elif is_over or line.lstrip().startswith("Total params"):
            is_over = True
            if total := re.fullmatch(r" *Total mult-adds(?: \((?:Units\.)?([KMGT])\w*\))?: ([\d.,]+)", line):
                yield ["Total", *(total[2] + (total[1] or "") if title == "Mult-Adds" else "" for title in header[1:])]
        elif header and (found := re.fullmatch(r"\s*((?:.*?─)??[^\s│|─├└].*?)\s{2,}(.*)", line)):
            cells = [found[1], *_SHAPE_OR_WORD.findall(found[2])]
            yield from [cells] * (len(cells) == len(header))
    if not has_work:
        advice = 'Give torchinfo.summary col_names=["output_size", "num_params", "mult_adds"].'
        raise RooflineError(f"it is a summary of a model's layers without their work. {advice}")


def _fvcore(lines: Iterable[str]) -> Iterator[list[str]]:
    """Its table ends at a line of text, or at the rule under another table's header."""
    width, top = 0, 0
    for number, line in enumerate(filter(None, lines)):
        cells = re.split("[|│┃]", line)[1:-1]
        if "#flops" in line:
            width, top = len(cells), number
        elif (re.match(r" *\| ?:?-", line) and number > top + 1) or not (cells or re.search("[-─━]{9}|^ *$", line)):
            width = 0
        yield from [cells] * (0 < width == len(cells))


def _cutlass(lines: Iterable[str]) -> Iterator[list[str]]:
    """The CSV at its end, or where that was cut off, the block that it prints for each kernel."""
    table, blocks = list[str](), list[dict[str, str]]()
    for line in lines:
        table += [line] * (line.count(",") > 9 and " --" not in line)
        if line.lstrip().startswith("Provider:"):
            blocks.append({})
        # A block ends with its rate. Flags after that are those of the next command.
        for block in (each for each in blocks[-1:] if "GFLOPs" not in each):
            block |= dict(re.findall(r"^ *(\w+): +(\S+)", line.replace("FLOPs:", "Flops:").replace("Math:", "GFLOPs:")))
            block |= dict(re.findall(r"--(\w+)=(\S+)", line))
    if any("Provider" in line for line in table):
        return csv.reader(table)
    titles = ["Problem", "Operation", "Bytes", "Flops", "Runtime", "GFLOPs"]
    titles += ["m", "n", "k", "A", "B", "Activation", "Filter", "op_class", "accum"]
    return iter([titles, *([block.get(title, "") for title in titles] for block in blocks)])


_SIGNS: tuple[tuple[str, str, Cutter], ...] = (
    ("Invocations", r"^ *Invocations +Metric Name +Metric Description ", _nvprof),
    ("GPU activities:", r"^ *GPU activities: +[\d.]+% ", _nvprof),
    ("Time(%)", r"^ *Time\(%\) +Time +Calls +Avg +Min +Max +Name", _nvprof),
    ("#flops", r"[|│┃] *module +[|│┃] *#parameters.*#flops", _fvcore),
    ("Layer (type", r"^ *Layer \(type.*  (?:Mult-Adds|Param #\s*$)", _torchinfo),
    ("Provider: CUTLASS", r"^ +Provider: CUTLASS", _cutlass),
)
"""A word that is quick to look for, the pattern that settles it, and what cuts such a file's lines."""


def cutter_for(sample: str) -> Cutter | None:
    text = plain_text(sample).replace("\r", "\n")
    cut = next((cut for word, sign, cut in _SIGNS if word in text and re.search(sign, text, re.M)), None)
    return cut and (lambda lines: cut(plain_text(line).rstrip() for line in lines))
