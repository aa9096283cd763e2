"""Connecting an agent without leaving the UI: choose one, read the change, apply it."""

from collections.abc import Callable
from pathlib import Path

from textual.content import Content

from ctxdeck.app.agents.setup.plans import AgentState, Plan, apply_plan, detect_agents, plan_setup
from ctxdeck.widgets.parts.dialogs import Dialog, Option, Picker
from ctxdeck.widgets.parts.keys import bind
from ctxdeck.widgets.parts.link import Linked
from ctxdeck.widgets.parts.text import BAD, GOOD, MUTED, WARNING, one_line, plain
from ctxdeck.widgets.parts.viewer import TextView

WIRING = {"wired": "● connected", "outdated": "◐ needs an update", "unreadable": "✗ unreadable file"}
DIFF_STYLES = {"+": GOOD, "-": BAD, "@": MUTED, " ": MUTED}


class Report(Dialog[bool]):
    def __init__(self, title: str, lines: list[Content]) -> None:
        view = TextView(classes="")
        view.text, view.notice = Content("\n").join(lines), None
        super().__init__(title, view)


class Proposal(Report):
    BINDINGS = [
        bind("yes", "y", "agree", "apply", "Agree"),
        bind("no", "n", "close", "", "Decline"),
    ]

    def action_agree(self) -> None:
        self.finish(True)


class Setup:
    """`changed` runs after files were written."""

    def __init__(self, node: Linked, changed: Callable[[], None]) -> None:
        self._node = node
        self._changed = changed
        self._root = Path(node.link.client.root)

    def offer(self) -> None:
        node = self._node
        node.link.latest(node, "setup", None, lambda: detect_agents(self._root), self._choose, node.complain)

    def _choose(self, agents: list[AgentState]) -> None:
        options = [
            Option(
                agent,
                one_line(agent.title),
                WIRING.get(agent.wiring, "○ installed" if agent.installed else "not found"),
            )
            for agent in sorted(agents, key=lambda agent: not agent.installed)
        ]
        self._node.open_dialog(Picker("Connect an agent", options), self._plan)

    def _plan(self, agent: AgentState) -> None:
        root = self._root if agent.local else None
        self._node.perform(lambda: plan_setup(agent.name, root=root), self._review)

    def _review(self, plan: Plan) -> None:
        problems = [plain(problem, WARNING) for problem in plan.problems]
        if not plan.changes:
            connected = [plain(f"{plan.title} is connected already."), *_steps(plan)]
            self._node.app.push_screen(Report(plan.title, problems or connected))
            return
        diff = [plain(line, DIFF_STYLES.get(line[:1], "bold")) for line in plan.preview().split("\n")]
        proposal = Proposal(f"Connect {plan.title}?", [*problems, *diff])
        self._node.open_dialog(proposal, lambda _: self._apply(plan))

    def _apply(self, plan: Plan) -> None:
        def done(backups: list[Path]) -> None:
            kept = [plain(f"Backup: {backup}", MUTED) for backup in backups]
            undo = plain("`ctxdeck setup --remove` undoes this.", MUTED)
            lines = [plain(f"{plan.title} is set up.", GOOD), *_steps(plan), Content(), *kept, undo]
            self._node.app.push_screen(Report(plan.title, lines))
            self._changed()

        self._node.perform(lambda: apply_plan(plan), done)


def _steps(plan: Plan) -> list[Content]:
    steps = [plain(f"{number}. {step}") for number, step in enumerate(plan.steps, 1)]
    return [Content(), plain("Left for you to do:", "bold"), *steps] if steps else []
