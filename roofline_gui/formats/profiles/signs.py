"""How each profiler's file is told from its start. The patterns are for text in lower case."""

import re

_CELL = r'(?:.*[,;\t])?[" ]*'
_END = r'[" ]*(?:[,;\t]|$)'
_BAR = r'[ "]*[|│,;\t][ "]*'
_WINDOW = r'(?>(?:.*\n){0,20}?[" ]*id[" ]*[,;\t])'
_NO_COUNTS = (
    r"(?!.*(?:flop|\bmacs?\b|intensity|\bwork\b|\bdata\b|bytes(?! \(.?i?b\).*srcmemkd)|\b[gm]b\b(?!.*srcmemkd)))"
)
"""A summary to which someone has added counts is a table of their own."""

SUMMARY_HEADER = (
    rf"^{_NO_COUNTS}(?:(?=.*\btime)(?=.*\b(?:instances|kern inst|num calls)\b)(?=.*\b(?:name|operation|range)\b)"
    r".*(?:time ?\(%\)|total time)"
    r"|(?=.*\bcalls\b)(?=.*\bname\b).*(?:totaldurationns|\bduration \([num]?sec\))"
    r"|(?=.*\bkernel_?name\b)(?=.*\bcount\b).*\bsum\([num]?s\)"
    r"|(?=.*\bkernel name\b)(?=.*\bqcount\b).*\bkavg\b"
    r"|(?=.*\bcorrid\b).*\bduration \([num]?s(?:ec)?\))"
)
KEY_AVERAGES_HEADER = (
    r"^(?=.*\bname\b)(?:(?=.*self cpu (?:total )?%).*(?:#|number) of calls"
    r"|(?!.*(?:bytes|intensity|traffic|\b(?:data|work|[gm]b)\b|(?<!total )\b[kmgt]?flop))"
    r"(?=.*\bself (?:cpu|cuda|xpu)(?:  |[ \"]*(?:[,;\t|]|$))).*(?:# of calls|(?:cpu|cuda|xpu) total))"
)
"""People often keep only some of its columns."""
ROCPROF_HEADER = (
    rf"^(?={_CELL}kernel[_ ]?name{_END})(?={_CELL}(?:dispatch[_ ]id|correlation[_ ]id|index){_END})"
    r".*(?:start[_ ]timestamp|beginns|counter[_ ]name|\bsq_\w|\btcc_\w|fetch_?size|gpu[-_]id)"
)

_SIGNS = (
    ("pytorch", '"traceevents"', r'\A\s*\{(?s:.*)"traceevents"\s*:'),
    ("pytorch", '"deviceproperties"', r'\A\s*\{(?s:.*)"deviceproperties"\s*:'),
    ("pytorch", '"ph"', r'\A\s*\[\s*\{(?s:.{0,2000})"ph"\s*:'),
    ("rocprof json", '"rocprofiler-sdk-tool"', r'\A\s*\{\s*"rocprofiler-sdk-tool"\s*:'),
    ("nsight", "process id", rf"^(?={_CELL}process id{_END}).*(?:metric name|\w__\w)"),
    (
        "nsight",
        "metric value",
        rf"^(?={_CELL}id{_END})(?=.*kernel name)(?=.*metric name).*metric value"
        r"(?s:.{0,20000})(?:\w__\w|duration|frequency)",
    ),
    ("nsight", "function name", rf"\A{_WINDOW}(?=(?s:.*)function name)(?s:.*)\w__\w{{1,80}}\.(?:sum|avg|max)"),
    ("nsight", "api call id", rf'\A{_WINDOW}(?s:.*)^"?api call id'),
    # With a column for each of thousands of launches, the first rows fill all of the start that is looked at.
    ("nsight", "id", rf'\A{_WINDOW}(?:"?\d+"?[,;\t]){{1000}}.*\n"?(?:function name|time[",;\t]+\d{{4}}-)'),
    ("nccl", "busbw", r"^.{0,60}# +size +count .* busbw"),
    ("nccl", "nthread", r"^.{0,60}# +nthread +\d+ +ngpus "),
    ("nsight", "==prof==", r"^==prof== "),
    ("nsight", "metric name", r"^.{0,60}metric name  +metric unit +(?:metric value|minimum)"),
    ("nsight", ", stream ", r", context \d+, stream \d+(?s:.{0,2000})(?:section: |\w__\w)"),
    ("rocprof", "kernel", ROCPROF_HEADER),
    ("key_averages", "self ", KEY_AVERAGES_HEADER),
    *(("summaries", word, SUMMARY_HEADER) for word in ("instances", "calls", "kern inst", "sum(", "corrid", "kavg")),
    ("likwid", "rdtsc", rf"^[ |│\"]*(?:rdtsc runtime|runtime \(rdtsc\)) \[s\](?: stat)?{_BAR}(?:tsc{_BAR})?\d"),
    ("nersc", "roof", r"\A(?=(?s:.*)^[ \t]*(?:mem|comp)_roof_names\s)(?s:.*)^[ \t]*(?:mem|comp)roofs\s"),
    ("nersc", "comproofs", r"\A(?=(?s:.*)^[ \t]*memroofs\s)(?s:.*)^[ \t]*comproofs\s"),
)
"""A profiler, a word that is quick to look for, and the pattern that settles it."""


def profiler_of(text: str) -> str | None:
    text = text.lower()
    return next((name for name, word, pattern in _SIGNS if word in text and re.search(pattern, text, re.M)), None)
