"""File > Report and File > Print. What they need is loaded when one of them is first used."""

from roofline_gui.ui.actions import Action
from roofline_gui.ui.session import Session


def actions(session: Session) -> list[Action]:
    def report() -> None:
        from roofline_gui.ui.report.dialog import open_report

        open_report(session)

    def print_report() -> None:
        from roofline_gui.ui.report.dialog import print_report

        print_report(session)

    return [Action("Repor&t…", report), Action("&Print…", print_report, "Ctrl+P")]
