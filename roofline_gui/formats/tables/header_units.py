"""Cutting a header into words, and taking out those that spell its unit."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass

from roofline_gui.core.units import FLOP_B, Kind, Unit, UnitError, parse_unit

_PREFIX = r"kilo|mega|giga|tera|peta|[kmgtp]"
_WORK = re.compile(rf"({_PREFIX}|)(flops?|flopps|ops?|macc?s?|madds?|fmas?)", re.I)
_NO_UNITS = ("op", "top", "pop", "mop", "mfma")
_DATA = re.compile(rf"({_PREFIX}|)(i?)(bytes?|bits?|b)(ps|s|)", re.I)
_TIME = re.compile(r"(milli|micro|nano|[mun]|)(s|secs?|seconds?)", re.I)
_LONG_TIMES = dict.fromkeys(("mins", "minute", "minutes"), "min") | dict.fromkeys(("hr", "hrs", "hour", "hours"), "h")
_FRACTIONS = {"3": "ms", "6": "us", "9": "ns"}
_POWERS = {"3": "kilo", "6": "mega", "9": "giga", "12": "tera", "15": "peta"}
_MULTIPLES = {"thousand": "kilo", "million": "mega", "mio": "mega", "billion": "giga", "bn": "giga", "trillion": "tera"}
_SPELLED = {prefix[0]: prefix for prefix in _POWERS.values()}
_LETTER = re.compile(
    r"(?:(?<![^\W_])[MGKTPmg]|(?<![^ (\[])[ktp](?= ))(?=[ _-](?i:fl|op|mac|byte))"
    r"|(?:(?<=[\W_])[MGKTPmg]|(?<=[ (\[/])[ktp])(?![^\W_])"
)
"""Where a letter is a prefix: `G FLOPs`, `Work (G)`, `flops_m`. That of `k_bytes` or `dram_t_bytes` is none."""
_LAUNCHES = {"launch", "call", "iter", "iteration", "it", "run", "invocation", "step", "kernel", "layer", "instance"}
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{3})(?=[A-Z][a-z]{2})|(?<=\d)(?=[A-Z][a-zA-Z])")
_SUPERSCRIPTS = re.compile("⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")


@dataclass
class Spelling:
    words: list[str]
    """In lower case, without those of the unit."""
    unit: Unit | None = None
    prefix: str = ""
    """One that stands alone, as in `Work (G)`, where no unit took it."""
    written: str = ""
    """The unit's first word, in the header's own letter case."""
    each: bool = False
    """Whether it says that its figures are per launch."""
    foreign: bool = False
    """Whether it is per something that is no launch, second or byte, such as a cycle."""
    rescaled: bool = False
    """Whether a multiplier stands beside a unit that cannot take it, as in `GFLOP (thousands)`."""


def _is_unit(word: str) -> bool:
    return any(pattern.fullmatch(word) for pattern in (_WORK, _DATA, _TIME))


def _split(word: str, known: Container[str], depth: int = 2) -> list[str] | None:
    """`KERNELNAME` as two words, where both are known."""
    if word.lower() in known or (_is_unit(word) and (depth == 2 or len(word) > 1)):
        return [word]
    for cut in range(len(word) - 2, 1, -1) if depth and len(word) < 30 else ():
        if word[:cut].lower() in known and (rest := _split(word[cut:], known, depth - 1)):
            return [word[:cut], *rest]
    return None


def _with_prefixes(text: str) -> str:
    """Multipliers in digits, such as ×10^9, 1e-3 s and '000, as the prefixes that they stand for."""

    def prefix(power: object) -> str:
        return f" {_POWERS.get(str(power), '/ scaled')} "

    text = re.sub(
        r"(?i)(?:[x×*] ?)?(?:10\^|1e)[-−]0?([369]) ?s(?:ec(?:ond)?s?)?\b", lambda m: f" {_FRACTIONS[m[1]]} ", text
    )
    text = re.sub(r"(?i)(?:[x×*] ?)?(?:10\^|1e\+?)[-−]?0?(\d+)", lambda m: prefix(m[1]), text)
    in_digits = r"(?i)(?:(?:(?<![^\W_])x|[×*/(\[]|\bin) ?1|['’(\[])((?:[,' ]?000)+)s?(?![^\W_])(?! ?[^\W_])"
    return re.sub(in_digits, lambda m: prefix(m[1].count("0")), text)


def _words(header: str, known: Container[str]) -> list[str]:
    text = _SUPERSCRIPTS.sub(r"^\g<0>", header.replace("Âµ", "µ"))
    text = re.sub("[μΜ]", "u", unicodedata.normalize("NFKC", text))
    text = _with_prefixes(text)
    text = re.sub(r"(?i)\b([MGTP])F(?= ?/ ?s)|(?<=[(\[])([MGTP])F(?=[)\]])", r"\1\2FLOP", text)
    text = re.sub(r"(?i)\bF ?/ ?(?=B(?:yte)?\b)", "FLOP/", text)
    text = re.sub(r"(?i)(?<=[(\[])([kMGT]i?)o(?=[)\]/])", r"\1B", text)  # French counts octets.
    text = re.sub(r"(?i)(flops?|ops|macs?) ?[(\[] ?B ?[)\]]", r"\1 (G)", text)
    text = re.sub(r"(?i)(time|duration) ?[(\[] ?h ?[)\]]", r"\1 (hours)", text)
    text = re.sub(r"(?i)(?<=flop|byte)\(s\)|(?<=flop|byte)'s", "s", text)
    text = re.sub(r"(?i)(?<![a-z])mult\w*[- ](adds?|accumulates?)", "MACs", text)
    text = re.sub(r"(?i)floating[- _]point[ _]op(eration)?s", "FLOPs", text)
    text = re.sub(r"(?i)(flops?|ops?) ?(?::|[-_ ]to[-_ ]) ?(?=byte)", r"\1/", text)
    text = re.sub(r"(?i)[ .*·]?(s|b|byte)\^?[-−⁻]\^?1\b", r"/\1", text)
    text = re.sub(r"(?i)[(\[] ?s ?[)\]]", " (sec) ", text)
    if not re.search(r"(?i)__|(?:lts|l1tex)[\W_]+t[\W_]", text):  # Nsight Compute's metrics have no prefixes.
        text = _LETTER.sub(lambda letter: f" {_SPELLED[letter[0].lower()]} ", text)
    words: list[str] = []
    for found in re.findall(r"[^\W_]+|[/%#]", text):
        pieces = _split(found, known) or [w for cut in _CAMEL.split(found) for w in _split(cut, known) or [cut]]
        for word in pieces:
            word = "/" if word.lower() == "per" else _MULTIPLES.get(word.lower().removesuffix("s"), word)
            joins = words and len(word) > 2 and words[-1].lower() in _POWERS.values() and _is_unit(words[-1] + word)
            words.append(words.pop() + word if joins else word)
    return words


def _amount(word: str, prefix: str) -> Unit | None:
    """The unit of work, data or bandwidth that a word names."""
    if (work := _WORK.fullmatch(word)) and word.lower() not in _NO_UNITS:
        what = "FLOP" if work[2].lower().startswith("fl") else "OP" if work[2].lower().startswith("op") else "MAC"
        return parse_unit((work[1] or prefix) + what + "/s" * (work[2].lower() == "flopps"))
    if data := _DATA.fullmatch(word):
        what = "bit" if data[3].lower().startswith("bit") else "B"
        try:
            return parse_unit((data[1] or prefix)[:1].upper() + data[2].lower() + what + "/s" * bool(data[4]))
        except UnitError:
            return None
    return None


def _per_time(unit: Unit, time: Unit) -> Unit:
    if unit.kind not in (Kind.WORK, Kind.BYTES):
        return unit
    kind = Kind.RATE if unit.kind is Kind.WORK else Kind.BANDWIDTH
    return Unit(f"{unit.symbol}/{time.symbol}", kind, unit.scale / time.scale)


def spelling_of(header: str, known: Container[str], timed: Container[str]) -> Spelling:
    """`known` are the words that headers are made of, and `timed` those that name a time."""
    words = _words(header, known)
    lone = [word for word in words[1:] if word.lower() in _POWERS.values()]
    found = Spelling([], prefix=lone[-1] if lone else "")
    names_time = any(word.lower() in timed for word in words)
    for index, word in enumerate(words):
        lower, divides = word.lower(), index > 0 and words[index - 1] == "/"
        if word == "/" or (word in lone and index):
            continue
        amount = _amount(word, "" if divides else found.prefix)
        time = parse_unit(_LONG_TIMES.get(lower, word)) if lower in _LONG_TIMES or _TIME.fullmatch(word) else None
        # A lone B or S is more often a batch size or a sequence length.
        if lower == "b" and not divides and "/" not in words and not re.search(r"(?i)[(\[] ?b ?[)\]]", header):
            amount = None
        is_per_time = divides or (not names_time and lower in ("s", "sec") and words[index - 1] == found.written)
        if time and found.unit and found.unit.kind is not Kind.TIME and is_per_time:
            found.unit = _per_time(found.unit, time)
        elif time and (names_time or (lower != "s" and not divides and not found.unit)):
            found.unit = time
        elif amount and divides and found.unit:
            ratio = found.unit.scale / amount.scale
            if (found.unit.kind, amount.kind) == (Kind.WORK, Kind.BYTES):
                found.unit = (
                    FLOP_B if ratio == 1 else Unit(f"{found.unit.symbol}/{amount.symbol}", Kind.INTENSITY, ratio)
                )
            elif amount.kind is found.unit.kind:
                found.unit = amount
            else:
                found.foreign = True
        elif amount and divides and index > 1 and words[index - 2].lower() not in known:
            found.foreign = True
        elif amount and not (found.unit and found.unit.kind is Kind.TIME):
            found.foreign |= bool(found.unit and _family(found.unit) != _family(amount))
            # The later of two is the unit, as in `FLOPs (GFLOP)`, but `GFLOP (FLOPs)` keeps its prefix.
            if not found.unit or amount.scale != 1 or amount.kind is not found.unit.kind:
                found.unit, found.written = amount, word
        elif divides and (lower in _LAUNCHES or (lower == "op" and found.unit)):
            found.each = True
        else:
            found.foreign |= divides and lower not in known and bool(found.unit or time or names_time)
            found.words.append(lower)
    if found.unit and found.prefix and re.search(r"(?i)000|10\^|1e[-+]?\d|10[⁰-⁹³]|thousand|illion", header):
        own = _amount(found.written, "")
        found.rescaled = found.unit.kind is Kind.TIME or (own is not None and own.scale > 2)
    return found


def _family(unit: Unit) -> bool:
    return unit.kind in (Kind.WORK, Kind.RATE)
