"""Painting a grid's cells in one pass, which lets text run on into empty neighbours and costs no call per role."""

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPen, QPolygon

from roofline_gui.chart.palette import bound_colour
from roofline_gui.core.display import significant
from roofline_gui.document.cells import Style, Use
from roofline_gui.document.state import CALCULATOR, KERNELS, MACHINES
from roofline_gui.ui.grid.model import Look
from roofline_gui.ui.grid.view import PADDING, Line, SheetView
from roofline_gui.ui.theme import current_theme

_SLIVER = 36

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ELIDE = Qt.TextElideMode.ElideRight
_REFERENCE_COLOURS = ("memory", "compute", "scaleup", "scaleout", "l2", "l1")


class CellPainter:
    def __init__(self, grid: SheetView) -> None:
        self._grid, self._theme = grid, current_theme()
        self._painter = QPainter(grid.viewport())
        bold = QFont(grid.font())
        bold.setBold(True)
        self._fonts = {False: (grid.font(), grid.fontMetrics()), True: (bold, QFontMetrics(bold))}
        self._bold = False
        self._texts: list[tuple[QRect, Look, bool]] = []
        """Painted last, over the lines that they may run across."""
        self._text = grid.palette().text().color()
        self._base = grid.palette().base().color()
        self._line = QColor(128, 128, 128, 60)
        self._tint = QColor(self._theme.accent)
        self._tint.setAlpha(45)
        theme = self._theme
        self._fills = {Use.INPUT: theme.input_fill, Use.HEADING: theme.heading_fill, Use.RESULT: theme.result_fill}
        self._colours = {Use.INPUT: theme.input_text, Use.NOTE: theme.muted_text}

    def paint(self) -> None:
        grid = self._grid
        rows, columns = grid.shown_rows(), grid.shown_columns()
        try:
            for row, top, height in rows:
                self._paint_row(row, [(column, QRect(left, top, width, height)) for column, left, width in columns])
            self._paint_lines(rows, columns)
            for text in self._texts:
                self._paint_text(*text)
            self._paint_marks()
        finally:
            self._painter.end()

    def _paint_row(self, row: int, cells: list[tuple[int, QRect]]) -> None:
        painter, selection = self._painter, self._grid.selection
        looks = [self._grid.cells.look(row, column) for column, _ in cells]
        selected = [part.columns for part in selection.parts if part.has_row(row)]
        for (column, rect), look in zip(cells, looks, strict=True):
            is_marked = look.faulty and look.spec.use is not Use.RESULT
            painter.fillRect(rect, self._theme.fault_fill if is_marked else self._fills.get(look.spec.use, self._base))
            if selected and (row, column) != selection.active and any(column in columns for columns in selected):
                painter.fillRect(rect, self._tint)
        for index, look in enumerate(looks):
            if look.text and cells[index][1].width() > _SLIVER:
                rect, on_right = cells[index][1], self._is_on_right(look, cells[index][0])
                if not on_right and self._grid.cells.name != KERNELS:
                    for (_, beside), other in zip(cells[index + 1 :], looks[index + 1 :], strict=True):
                        if other.text or other.spec.title:
                            break
                        rect = rect.united(beside)
                self._texts.append((rect, look, on_right))

    def _paint_lines(self, rows: list[Line], columns: list[Line]) -> None:
        if rows and columns:
            bottom, right = sum(rows[-1][1:]), sum(columns[-1][1:])
            for _, top, height in rows:
                self._painter.fillRect(0, top + height - 1, right, 1, self._line)
            for _, left, width in columns:
                self._painter.fillRect(left + width - 1, 0, 1, bottom, self._line)

    def _is_on_right(self, look: Look, column: int) -> bool:
        name, use = self._grid.cells.name, look.spec.use
        if name == MACHINES:
            return use in (Use.INPUT, Use.RESULT)
        in_form = name == CALCULATOR and column > 0 and use in (Use.HEADING, Use.RESULT)
        return in_form or isinstance(look.value, float) or (use is Use.RESULT and look.spec.unit is not None)

    def _paint_text(self, rect: QRect, look: Look, on_right: bool) -> None:
        painter, spec = self._painter, look.spec
        bold = spec.strong or spec.use is Use.HEADING
        font, metrics = self._fonts[bold]
        if bold != self._bold:
            painter.setFont(font)
            self._bold = bold
        if look.faulty:
            painter.setPen(self._theme.fault_text)
        elif look.bound:
            painter.setPen(QColor(bound_colour(look.bound, self._theme.dark)))
        else:
            painter.setPen(
                self._theme.muted_text if spec.style is Style.VERDICT else self._colours.get(spec.use, self._text)
            )
        box = rect.adjusted(PADDING, 0, -PADDING - 1, -1)
        painter.drawText(box, _RIGHT if on_right else _LEFT, fitted(look, metrics, box.width()))
        if look.flagged:
            corner = rect.topLeft()
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(bound_colour("compute", self._theme.dark)))
            painter.drawPolygon(QPolygon([corner, corner + QPoint(8, 0), corner + QPoint(0, 8)]))
            painter.setBrush(Qt.BrushStyle.NoBrush)

    def _paint_marks(self) -> None:
        grid, painter, accent = self._grid, self._painter, self._theme.accent
        selection = grid.selection
        bottom = grid.cell_rect(*grid.last_place).bottom()
        for column, left, width in grid.pinned_columns():
            painter.fillRect(left - 1 if column else width - 1, 0, 1, bottom + 1, self._theme.muted_text)
        for index, part in enumerate(grid.outlines):
            self._outline(grid.rect_of(part), QColor(bound_colour(_REFERENCE_COLOURS[index % 6], self._theme.dark)))
        if grid.marquee:
            self._outline(grid.rect_of(grid.marquee), accent, Qt.PenStyle.DashLine)
        if selection.part.is_solid and len(selection.parts) == 1:
            if grid.marquee is None or (grid.marquee.first, grid.marquee.last) != (
                selection.part.first,
                selection.part.last,
            ):
                self._outline(grid.rect_of(selection.part), accent)
        else:
            self._outline(grid.cell_rect(*selection.active), accent)
        if handle := grid.handle_rect():
            painter.fillRect(handle.adjusted(-1, -1, 1, 1), self._base)
            painter.fillRect(handle, accent)

    def _outline(self, rect: QRect, colour: QColor, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> None:
        if not rect.isEmpty():
            self._painter.setPen(QPen(colour, 2, style, j=Qt.PenJoinStyle.MiterJoin))
            self._painter.drawRect(rect.adjusted(0, 0, -1, -1))


def fitted(look: Look, metrics: QFontMetrics, width: int) -> str:
    """The cell's text for that width. A number is rounded further, and never cut short."""
    text = " ".join(look.text[:400].splitlines())
    if metrics.horizontalAdvance(text) <= width:
        return text
    if not isinstance(look.value, float):
        return metrics.elidedText(text, _ELIDE, width)
    # A quantity that was typed with a unit falls back on its value in the column's own.
    shorter = (significant(look.value), f"{look.value:.2e}".replace("e+0", "e").replace("e-0", "e-").replace("e+", "e"))
    is_share = look.spec.style is Style.PERCENT
    return next((each for each in shorter if not is_share and metrics.horizontalAdvance(each) <= width), "###")
