"""Why a hit ranks where it does: one bar for each signal."""

from textual.content import Content

from ctxdeck.engine.api.search import Hit, Signal
from ctxdeck.widgets.parts.notice import Notice
from ctxdeck.widgets.parts.text import ACCENT, BAD, FAINT, MUTED, bar, fitted, one_line
from ctxdeck.widgets.parts.viewer import TextView

MAX_LABEL_CELLS = 44
MIN_BAR_CELLS = 9
MAX_BAR_CELLS = 40
NUMBER_CELLS = 7
SMALLEST_SHOWN = 0.005
IN_ANSWER = {"code": "● sent as code", "pointer": "○ sent as a pointer", "hidden": "· not sent"}


class ScoreView(TextView):
    _hit: Hit | None = None

    def explain(self, hit: Hit | None) -> None:
        self._hit = hit
        if hit is None:
            self.tell(Notice("empty", "A ranked hit's signals show here"))
            return
        signals = [signal for signal in hit.signals if abs(signal.contribution) >= SMALLEST_SHOWN]
        signals.sort(key=lambda signal: -signal.contribution)
        self.show(Content("\n").join(self._bars(signals)))
        self.annotate(f"{hit.points:.2f} points · {IN_ANSWER[hit.shown]}")

    def on_resize(self) -> None:
        self.explain(self._hit)

    def _bars(self, signals: list[Signal]) -> list[Content]:
        """Gains grow right from the axis, and losses left."""
        room = self.size.width - 3 - NUMBER_CELLS
        label_cells = min(
            MAX_LABEL_CELLS, room - MIN_BAR_CELLS, max((len(signal.label) for signal in signals), default=0)
        )
        gain = max([0, *(signal.contribution for signal in signals)])
        loss = max([0, *(-signal.contribution for signal in signals)])
        cells = max(2, min(MAX_BAR_CELLS, room - label_cells - 1))
        left = min(cells - 1, max(1, round(cells * loss / (gain + loss)))) if loss else 0
        lines = []
        for signal in signals:
            amount = signal.contribution
            lost = "╍" * max(1, round(left * -amount / loss)) if amount < 0 else ""
            lines.append(
                Content.assemble(
                    fitted(one_line(signal.label), label_cells),
                    (f"{amount:>+{NUMBER_CELLS}.2f} ", MUTED),
                    (lost.rjust(left), BAD),
                    ("│", FAINT),
                    bar(amount / gain if amount > 0 else 0, cells - left, ACCENT),
                )
            )
        return lines
