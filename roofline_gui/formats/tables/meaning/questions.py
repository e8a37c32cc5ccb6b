"""What is asked where a file does not settle its columns, with the answers that would."""

from roofline_gui.core.messages import Argument, Message, use
from roofline_gui.formats.tables.choices import DECIMAL, OWN, Question, noun
from roofline_gui.formats.tables.grid import listed
from roofline_gui.formats.tables.headers import UNITS, Meaning
from roofline_gui.formats.tables.meaning.deliberation import Deliberation, map_key


def ask_count_or_rate(known: Deliberation, column: int) -> None:
    title, unit = known.titles[column], known.meanings[column].unit or UNITS["flops"]
    answers = ({"flops": f"{title}:{unit.symbol}"}, {"performance": f"{title}:{unit.symbol}/s"})
    text = f"Is column '{title}' a count ({unit.symbol}) or a rate ({unit.symbol}/s)?"
    known.questions.append(Question(text, (column,), answers))
    known.meanings[column] = Meaning()


def ask_for_figures(known: Deliberation) -> None:
    free = [column for column in sorted(known.table.numeric) if column not in known.choices]
    numeric = [known.titles[c] for c in free if not known.meanings[c].barred and not known.meanings[c].kind]
    work, data = [*numeric, "COLUMN", "COLUMN"][:2]
    titles = listed([f"'{title}'" for title in known.titles.values()], 12)
    text = f"No header names work, data moved or an intensity. Which of {titles} hold them?"
    known.questions.append(Question(text, (), ({"flops": f"{work}:GFLOP", "bytes": f"{data}:GB"},)))


def ask_which(known: Deliberation, each: str, options: list[list[int]]) -> None:
    columns = tuple(column for option in options for column in option)
    answers = tuple({map_key(each): "+".join(known.titles[column] for column in option)} for option in options)
    if each == "flops" or each.startswith("bytes"):
        answers += ({map_key(each): "+".join(known.titles[column] for column in columns)},)
    elif each == "time":
        answers += ({OWN: "+".join(known.titles[column] for column in columns)},)
    known.questions.append(Question(f"Which is the {noun(each)}: {known.quoted(columns, 'or')}?", columns, answers))


def ask_if_footprint(known: Deliberation, option: list[int]) -> None:
    named = "+".join(known.titles[column] for column in option)
    answers = ({map_key(known.meanings[option[0]].field): named}, {OWN: named})
    text = f"Is {known.quoted(option)} the data moved? It reads like memory that is held, which bounds no speed."
    known.questions.append(Question(text, tuple(option), answers))


def check_decimal_mark(known: Deliberation) -> None:
    doubts = {
        c: text for c, text in known.table.doubts.items() if c in known.choices and known.choices[c].kind in UNITS
    }
    separator = known.table.grid.separator
    for column, text in list(doubts.items())[:1]:
        where = f"{text} in column '{known.titles[column]}'"
        if separator == "," or (separator != ";" and not any("," in each for each in doubts.values())):
            hint = use("If that is wrong", Argument("columns", {DECIMAL: "comma"}))
            known.assumed.append(Message(f"{where} was read with a decimal point.", hint))
        else:
            text = f"Is the decimal mark a point or a comma? It changes {where} a thousandfold."
            known.questions.append(Question(text, (), ({DECIMAL: "point"}, {DECIMAL: "comma"})))
