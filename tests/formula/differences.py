"""Where the judge is not followed, and why. A difference names its calls and says what each must give instead."""

import re
from typing import NamedTuple

SECOND_OPINION = "what IronCalc gives"


class Difference(NamedTuple):
    reason: str
    """What Excel does."""
    calls: dict[str, str]
    """For calls of the corpus, as a pattern in which … is any text: a constant, or `SECOND_OPINION`."""


def _each(functions, arguments, expected=SECOND_OPINION):
    return {f"{function}({arguments})": expected for function in functions.split()}


_OF_TEXT = "LEN LEFT RIGHT MID UPPER LOWER PROPER TRIM CLEAN REPT REPLACE CODE UNICODE VALUE NUMBERVALUE DECIMAL"
_WITH_CRITERIA = "COUNTIF COUNTIFS SUMIF SUMIFS AVERAGEIF AVERAGEIFS MAXIFS MINIFS"
_SUMMARIES = "SUM PRODUCT AVERAGE AVERAGEA MIN MINA MAX MEDIAN GEOMEAN HARMEAN"

DIFFERENCES = [
    Difference(
        "TRUE is a type of its own: it is spelled TRUE, equals no number, and sorts above numbers and text",
        _each(f"{_OF_TEXT} BIN2DEC OCT2DEC HEX2DEC ISNUMBER TYPE SWITCH", "TRUE…")
        | _each(f"SUBSTITUTE REPLACE CONCATENATE CONCAT TEXTJOIN {_WITH_CRITERIA}", "…TRUE…")
        | _each("MATCH LOOKUP VLOOKUP HLOOKUP", "TRUE,…", "#N/A")
        | {f"TRUE{sign}…": SECOND_OPINION for sign in "&<>"}
        | {f"…{sign}TRUE": SECOND_OPINION for sign in ("&", "<", "<=", ">", ">=")}
        | {"TEXT(TRUE,…)": '"TRUE"', "ADDRESS(2,3,2,TRUE,TRUE)": SECOND_OPINION, "1=1=1": "FALSE"}
        | {'TEXTSPLIT("a2b;c2d",TRUE,";")': '{"a2b";"c2d"}', 'TEXTSPLIT("a2b;c2d","2",TRUE)': '{"a","b;c","d"}'},
    ),
    Difference(
        "Text that is typed as an argument counts as the number that it spells, and other text is an error",
        _each(f"{_SUMMARIES} LARGE SMALL", 'B1:B4,"2"')
        | _each("AVERAGEA MINA MAXA", 'B1:B4,"text"', "#VALUE!")
        | {'SUMSQ(B1:B4,"2")': "10954", 'VAR(B1:B4,"2")': "1730.3", 'STDEV(B1:B4,"2")': "41.5968748826"}
        | {'AGGREGATE(14,6,B1:B4,"2")': "30", 'ISEVEN("2")': "TRUE", 'ISODD("2")': "FALSE"},
    ),
    Difference(
        "Of text, only TRUE and FALSE can stand for a test",
        _each("IF IFS NOT", '"2"…', "#VALUE!")
        | _each("T.DIST NORM.DIST NORMDIST NORM.S.DIST VLOOKUP HLOOKUP FIXED DAYS360", '…,"2"', "#VALUE!")
        | dict.fromkeys(['IFS(0,1,"2",2)', 'TEXTJOIN("-","2",…)', 'ADDRESS(2,3,2,"2",…)'], "#VALUE!"),
    ),
    Difference(
        "A lookup never takes text or a blank for a number",
        _each("SWITCH", '…"2"…')
        | dict.fromkeys(['MATCH("2",I1:I4,0)', "XMATCH(3,H1:H4,-1,1)"], "#N/A")
        | {f"HLOOKUP({value},{{…)": "#N/A" for value in ("H1", '"text"', "D2", '"2"')},
    ),
    Difference(
        "A search for the nearest value needs sorted cells. In others it gives the cell at which halving them ends",
        {"MATCH(2,I1:I4,-2.5)": "2", "HLOOKUP(100,B1:C4,2,…)": "2", "VLOOKUP(3,{4;1;3;2},1)": "2"}
        | {'MATCH("gemm p*",A1:A4,-2.5)': "4"}
        | _each("MATCH", '"gemm p*",A1:A4,…')
        | _each("LOOKUP VLOOKUP", "3,D1:D4…"),
    ),
    Difference("An error as a criterion finds the cells that hold that error", _each(_WITH_CRITERIA, "…,E2…")),
    Difference(
        "An error spoils the cells that use it, and no others",
        _each("SWITCH", "…E2…")
        | _each("TREND GROWTH", "…,E1:E4", "#DIV/0!")
        | {"E1:E4&{1,2}": SECOND_OPINION, "{1;2;3}&E1:E4": SECOND_OPINION, "VSTACK(B1:B2,E2)": "{100;5;#DIV/0!}"}
        | {"SCAN(1,D1:D4,…)": "{4;#VALUE!;#VALUE!;#VALUE!}", "SCAN(1,E1:E4,…)": "{3;#DIV/0!;#DIV/0!;#DIV/0!}"},
    ),
    Difference(
        "The result is one value, whatever the size of the other arguments",
        {f"{function}(…{array}…)": SECOND_OPINION for function in ("IFS", "SWITCH", "TYPE") for array in (":", "{")}
        | _each("FORECAST.LINEAR", "…"),
    ),
    Difference("What the shorter of two arrays lacks is #N/A", {"SUM(B1:B4*C1:C3)": "#N/A"}),
    Difference("Week 1 starts on 1 January, and never in December", {"WEEKNUM(45290+C1:C4)": "{53;1;1;2}"}),
    Difference("A blank is 0", {"ISEVEN(H1)": "TRUE", "ISODD(H1)": "FALSE"}),
    Difference("0^0 is #NUM!", dict.fromkeys(["H1^H1", "0^H1", "H1^0"], "#NUM!")),
    Difference("MROUND needs a number and a step of one sign", _each("MROUND", "…-2.5…", "#NUM!")),
    Difference("Bits are those of whole numbers", _each("BITAND BITOR BITXOR BITLSHIFT BITRSHIFT", "…2.5…", "#NUM!")),
    Difference("GCD and LCM refuse text", _each("GCD LCM", "A1:A4", "#VALUE!")),
    Difference("GCD and LCM cut fractions off", {"LCM({4.5;6})": "12"}),
    Difference("Of equally common numbers, MODE gives the first", {"MODE({6;1;1;6})": "6"}),
    Difference("A format's decimal point is always shown", {'TEXT(31,"#.##")': '"31."'}),
    Difference("GEOMEAN needs numbers above 0", {"GEOMEAN(B1:B4,0)": "#NUM!"}),
    Difference(
        "PERCENTRANK cuts digits off: its documented example gives 0.666", _each("PERCENTRANK PERCENTRANK.INC", "…")
    ),
    Difference(
        "A number that is not in the list has no rank",
        _each("RANK RANK.EQ RANK.AVG", "2.5,…", "#N/A")
        | _each("RANK RANK.EQ RANK.AVG", "2,D1:D4…", "#N/A")
        | {"RANK(3,C1:C4)": "#N/A"},
    ),
    Difference(
        "FREQUENCY gives zeros without numbers, and their count without limits",
        _each("FREQUENCY", "…A1:A4…") | _each("FREQUENCY", "…H1:H4…"),
    ),
    Difference(
        "SUMXMY2 leaves out text and blanks",
        {"SUMXMY2(D1:D4,C1:C4)": "114.25", "SUMXMY2(B1:B4,D1:D4)": "9465.25", "SUMXMY2(B:B,C:C)": "10495"}
        | dict.fromkeys(["SUMXMY2(…A1:A4…)", "SUMXMY2(…H1:H4…)"], "0"),
    ),
    Difference("LOOKUP's results must be as many as the cells searched", {"LOOKUP(3,C1:C4,C2)": "#N/A"}),
    Difference("Empty text names the sheet in ADDRESS", {"ADDRESS(2,3,2,TRUE,H1)": SECOND_OPINION}),
    Difference(
        "Empty text is found at once",
        {'FIND(H1,"gemm",4)': "4", "SEARCH(H1,…,1)": "1", 'TEXTBEFORE("a2b2c",H1,2)': '""'},
    ),
    Difference(
        "Characters count from 1, and empty text has none",
        _each("CHAR UNICHAR CODE", "H1", "#VALUE!") | _each("CHAR UNICHAR", "0", "#VALUE!"),
    ),
    Difference("Text holds at most 32,767 characters", {'TEXTJOIN("-",FALSE,D:D)': "#VALUE!"}),
    Difference(
        "NUMBERVALUE reads text, gives 0 for none, and refuses a group mark after the decimal mark",
        {"NUMBERVALUE(H1,…)": "0", "NUMBERVALUE(2.5,…)": "25", "NUMBERVALUE(-2.5,…)": "-25"}
        | {f'NUMBERVALUE("2.500,27",",",{mark})': "#VALUE!" for mark in ("2.5", "-2.5")},
    ),
    Difference("DOLLAR puts a negative amount in brackets", {"DOLLAR(-2.5,2)": '"($2.50)"'}),
    Difference("DATE adds 1900 to a year below 1900", _each("DATE", "…,2,29")),
    Difference(
        "No date or time is negative",
        _each("YEAR MONTH DAY HOUR MINUTE SECOND ISOWEEKNUM EDATE EOMONTH WEEKDAY WEEKNUM WORKDAY", "-2.5…", "#NUM!")
        | _each("DAYS DAYS360 YEARFRAC DATEDIF", "…-2.5…", "#NUM!"),
    ),
    Difference(
        "RATE is #NUM! where no rate repays the loan", {"RATE(10,H1,1000)": "#NUM!", "RATE(10,0,1000)": "#NUM!"}
    ),
    Difference(
        "An array or a single cell may stand for a range, which IronCalc lacks",
        {"XLOOKUP(2,{4;1;3;2},B1:B4)": "5", "XLOOKUP(2,I1:I4,{4;1;3;2})": "4", "XLOOKUP(3,{4;1;3;2},…)": "30"}
        | {"XLOOKUP(3,C1:C4,{4;1;3;2},…)": "3", "XMATCH(2,C2)": "1", "XMATCH(3,C2,-1,1)": "1"},
    ),
    Difference(
        "Several rows, columns, keys or delimiters may be given as an array, which IronCalc lacks",
        {
            "SORT(B1:C4,{1,2},-1)": "{100,1;30,4;5,8;5,2}",
            "CHOOSEROWS(B1:C4,I1:I3,-1)": "{5,2;30,4;100,1;5,8}",
            "CHOOSEROWS(B1:C4,{1,2},-1)": "{100,1;5,2;5,8}",
            "CHOOSEROWS(B1:C4,2,I1:I3)": "{5,2;5,2;30,4;100,1}",
            "CHOOSEROWS(B1:C4,2,{1,2})": "{5,2;100,1;5,2}",
            "CHOOSECOLS(B1:C4,{1,2})": "{100,1;5,2;30,4;5,8}",
            **dict.fromkeys(['TEXTBEFORE("a2b2c",I1:I3,2)', 'TEXTBEFORE("a2b2c",{1,2},2)'], '"a2b"'),
            **dict.fromkeys(['TEXTAFTER("a2b2c",I1:I3,1)', 'TEXTAFTER("a2b2c",{1,2},1)'], '"b2c"'),
            'TEXTBEFORE("a2b2c",D1:D4,2)': '""',
            'TEXTAFTER("a2b2c",D1:D4,1)': '"a2b2c"',
        },
    ),
]

NOT_CELL_BY_CELL = "ERF DELTA GESTEP DEC2OCT DEC2HEX YEARFRAC FORECAST.LINEAR XLOOKUP XMATCH TEXTBEFORE TEXTAFTER NOT ^"
"""Excel calls a function once for each cell of an array. The judge does not for these, so it is asked about each."""


def listed_for(formula):
    """Each listed pattern that a call fits, with what it must give."""
    for difference in DIFFERENCES:
        for pattern, expected in difference.calls.items():
            if re.fullmatch(".*".join(map(re.escape, pattern.split("…"))), formula):
                yield difference.reason, expected
