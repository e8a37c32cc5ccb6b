"""What one window's chart shows and where it looks. Nothing is worked out until it is to be painted."""

import weakref
from collections import defaultdict, deque
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Signal

from roofline_gui.chart.axes import Limits, follow
from roofline_gui.chart.margins import Plot
from roofline_gui.chart.options import OPEN_ENDS, Options, options_of, with_options
from roofline_gui.chart.overlay import Overlay, compared_machines
from roofline_gui.chart.scene import Scene
from roofline_gui.document.state import State
from roofline_gui.ui.session import Session

_REMEMBERED = 500


class Chart(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.plot: Plot | None = None
        """While it is drawn in place of the scene."""
        self._view = options_of(session.state).view
        self._only_times = False
        self._held = False
        self._scene: Scene | None = None
        self._views: dict[bool, tuple[Limits, Limits]] = {}
        """For the Calculator and for the table: the limits, and the extent of what they last showed."""
        self._earlier: defaultdict[bool, deque[tuple[weakref.ref[State], tuple[Limits, Limits]]]] = defaultdict(
            lambda: deque(maxlen=_REMEMBERED)
        )
        """The same for each state since the last zoom, pan or fit, the latest first, so that undo can go back."""
        self._chosen: dict[bool, Limits] = {}
        """The limits of the last zoom or pan."""
        session.changed.connect(self._follow_document)
        session.view_changed.connect(self._outdate)
        session.selection_changed.connect(self.changed)
        session.replaced.connect(self._start_again)

    def _follow_document(self) -> None:
        if not self.session.only_view_changed:
            self._turn_to_times()
            self._outdate()

    def _turn_to_times(self) -> None:
        """A table that comes with only times would have an empty roofline."""
        results, before = self.session.snapshot.results, self._only_times
        self._only_times = len(results) > 1 and results.kernels.any_measured and bool(results.time_only.all())
        if self._only_times and not before:
            self._view = "time"

    def _outdate(self) -> None:
        self._scene = None
        if self.session.snapshot.on_calculator:
            self._views.pop(False, None)
            self._earlier.pop(False, None)
        self.changed.emit()

    def _start_again(self) -> None:
        self._view = options_of(self.session.state).view
        self._only_times = False
        self._turn_to_times()
        self._views.clear()
        self._earlier.clear()
        self._chosen.clear()

    @property
    def options(self) -> Options:
        return replace(options_of(self.session.state), view=self._view)

    def show_view(self, view: str) -> None:
        """Like turning to another sheet, this is no change to the document."""
        self._view = view
        self._outdate()

    def set_options(self, **changes: Any) -> None:
        self.session.apply("Chart options", lambda state: with_options(state, **changes))

    @property
    def scene(self) -> Scene:
        if self._scene is None:
            s = self.session
            self._scene = Scene(s.snapshot, self.options, s.on_calculator, s.visible, self._overlay())
        return self._scene

    def _overlay(self) -> Overlay:
        """The machines that are being compared stay on the chart after the Compare sheet is left."""
        asked = self.session.overlay
        if asked.trails:
            return asked
        machines = asked.machines or compared_machines(self.session.state)
        return Overlay(machines if self.options.other_machines else ())

    @property
    def locked(self) -> bool:
        return self.options.locked != OPEN_ENDS

    def toggle_lock(self) -> None:
        limits, which = self.limits, self.scene.on_calculator
        # The extent stays that from before the lock, so that what has left the view since comes back into it.
        self._views[which] = limits, self._views.get(which, (limits, limits))[1]
        self.set_options(locked=OPEN_ENDS if self.locked else limits.ends())

    @property
    def limits(self) -> Limits:
        scene = self.scene
        limits, extent = self._views.get(scene.on_calculator) or (scene.fitted, scene.extent)
        if not (self._held or self.locked):
            state, earlier = scene.snapshot.state, self._earlier[scene.on_calculator]
            if earlier and earlier[0][0]() is state:
                earlier.popleft()
            else:
                limits, extent = next((view for then, view in earlier if then() is state), (limits, extent))
            limits = follow(limits, extent, scene.extent, scene.fitted, limits == self._chosen.get(scene.on_calculator))
            self._views[scene.on_calculator] = view = limits, scene.extent
            earlier.appendleft((weakref.ref(state), view))
        return limits.with_ends(scene.options.locked)

    def hold(self, held: bool) -> None:
        """While something is dragged, the axes must not move under the pointer."""
        self._held = held
        self.changed.emit()

    def look_at(self, limits: Limits) -> None:
        if self.locked:
            self.session.message.emit("The chart's axes are locked.")
        else:
            self._views[self.scene.on_calculator] = limits, self.scene.extent
            self._chosen[self.scene.on_calculator] = limits
            self._earlier.pop(self.scene.on_calculator, None)
            self.changed.emit()

    def fit(self) -> None:
        self.look_at(self.scene.fitted)

    def zoom(self, factor: float, about: tuple[float, float] | None = None) -> None:
        x0, x1, y0, y1 = limits = self.limits
        self.look_at(limits.zoomed(factor, *(about or ((x0 + x1) / 2, (y0 + y1) / 2))))

    def pan(self, across: float, up: float) -> None:
        """By shares of the view."""
        x0, x1, y0, y1 = limits = self.limits
        self.look_at(limits.panned(across * (x1 - x0), up * (y1 - y0)))
