"""What a run shows on standard error: a live line in a terminal, and plain lines anywhere."""

import math
from dataclasses import replace

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from pocketzero.awake import awake
from pocketzero.pipeline.reporting.events import Event, Iteration, Message, Stage, time_left
from pocketzero.waits import present_wait


class Progress:
    """A listener for a run's events."""

    def __init__(self) -> None:
        self._stage = "preparing"
        self._began, self._end = awake(), math.inf
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._is_live = self._console.is_terminal
        self._live = Live(
            console=self._console, get_renderable=self._bar, refresh_per_second=2, transient=True
        )

    def __enter__(self) -> Progress:
        if self._is_live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def __call__(self, event: Event) -> None:
        if not isinstance(event, Message):
            self._began, self._end = awake() - event.seconds_used, awake() + event.seconds_left
        if isinstance(event, Stage):
            self._stage = event.name
            if event.minor or self._is_live:
                return
        if isinstance(event, Iteration) and self._is_live:
            event = replace(event, seconds_left=math.inf)  # The live line shows it.
        self._console.print(Text(str(event)))

    def _bar(self) -> Table:
        row = Table.grid(padding=(0, 2))
        total = None if self._end == math.inf else self._end - self._began
        bar = ProgressBar(total, awake() - self._began, width=20)
        row.add_row(bar, time_left(self._end - awake()), Text(present_wait() or self._stage))
        return row
