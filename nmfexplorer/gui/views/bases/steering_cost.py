"""Telling the user which bases a step of steering has displaced, and bringing them back."""

from dataclasses import dataclass, replace
from functools import partial

from nmfexplorer.discovery.steering.steps import Steerer, Steering, displaced
from nmfexplorer.gui.kit.pages import NextStep
from nmfexplorer.gui.state.session import QtSession

_MOST_NAMED = 4


@dataclass(frozen=True)
class _Step:
    before: Steerer
    titles: list[str]  # of the bases before it
    steering: Steering
    after: object  # the inputs of the fit that it asked for


class SteeringCost:
    def __init__(self, session: QtSession) -> None:
        self._session = session
        self._last: _Step | None = None

    def steer(self, step: Steering) -> None:
        """Apply a step, and remember the bases as they were."""
        session, tracker = self._session, self._session.bases.tracker
        assert tracker
        before = session.results.bases.steerer(tracker)
        titles = [
            f"{number} ({name})" if (name := session.basis_name(basis)) else str(number)
            for basis, number in enumerate(tracker.numbers)
        ]
        session.steer(step)
        self._last = _Step(before, titles, step, session.results.bases.inputs)

    def remark(self) -> tuple[str, NextStep] | None:
        """Return what the last step cost and the remedy, while its settled fit is on screen."""
        session, last, tracker = self._session, self._last, self._session.bases.tracker
        if not (last and tracker and session.bases.current):
            return None
        lost = displaced(last.before.tracker, last.steering, tracker)
        if not lost or last.after != session.results.bases.inputs:
            return None
        titles = ", ".join(last.titles[basis] for basis in lost[:_MOST_NAMED])
        more = f" and {len(lost) - _MOST_NAMED} more" if len(lost) > _MOST_NAMED else ""
        rank = tracker.discovery.bases.rank + len(lost)
        offer = f"Keep {'Them' if lost[1:] else 'It'}, at r = {rank}"
        cost = f"That step cost {'bases' if lost[1:] else 'basis'} {titles}{more}."
        return cost, (offer, partial(self._keep, last.before, lost, rank))

    def _keep(self, before: Steerer, lost: list[int], rank: int) -> None:
        self.steer(before.pin(lost))
        self._session.change("discovery.rank", rank)
        if self._last:
            self._last = replace(self._last, after=self._session.results.bases.inputs)
