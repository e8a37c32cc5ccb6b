"""The first card of a trace in which the GPU mostly waits."""

from roofline_gui.analysis.advice.data import Advice
from roofline_gui.analysis.advice.waits import Waits
from roofline_gui.analysis.cards.data import VERDICT, Card, Part, whole_percent
from roofline_gui.core.machine import MEMORY
from roofline_gui.formula.address import Address

_VISIBLE = 0.005


def waiting_verdict(waits: Waits, title: str, advice: Advice, place: Address) -> Card | None:
    if waits.lead is None:
        return None
    verdict, percent = waits.lead[0], whole_percent(waits.lead[1])
    times = ("launch", waits.idle, "idle"), ("scaleup", waits.exposed, "communication")
    parts = [Part(tone, time / waits.wall, name) for tone, time, name in times]
    parts.sort(key=lambda part: -part.share)
    parts.append(Part(MEMORY, (waits.busy - waits.exposed) / waits.wall, "kernels"))
    return Card(
        VERDICT,
        title,
        f"{verdict} {percent} of the time" if waits.idle >= waits.exposed else f"Communication takes {percent}",
        detail=f"{verdict} {advice.summary}. {advice.detail} The bar divides the wall time.",
        tone=parts[0].tone,
        bar=tuple(part for part in parts if part.share >= _VISIBLE),
        place=place,
    )
