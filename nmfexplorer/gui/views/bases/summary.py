"""The line above the cards, which says what the bases are from and whether they are up to date."""

from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.gui.kit.pages import Notice
from nmfexplorer.gui.kit.tasks import State
from nmfexplorer.gui.kit.widgets import counted
from nmfexplorer.gui.state.session import QtSession

WHAT_THEY_ARE = "A basis is a look that recurs in the photos, found without any keywords."


def say_if_unfinished(notice: Notice, session: QtSession, tracker: BasisTracker) -> bool:
    """Say why the bases or their names are not final, and return whether that is so."""
    bases, found = session.bases, tracker.discovery
    if bases.provisional and bases.task.state is not State.FAILED:
        extent, offer = session.reading.remark(len(found.seen))
        if bases.held_back:
            extent = f"from {len(found.seen):,} photos. Bases from more are ready."
            offer = "Update", bases.release
        elif bases.task.state is State.CANCELLED and not offer:
            extent, offer = "the fit was cancelled.", ("Resume", bases.task.retry)
        notice.say(f"Provisional: {extent} {_remarks(session, tracker)}".strip(), offer)
    elif bases.task.state in (State.FAILED, State.CANCELLED):
        notice.follow(bases.task, "")
    elif not bases.current:
        first = found.stage == "quick"
        notice.say("⟳ A first answer, settling…" if first else "⟳ Out of date, updating…")
    elif session.names.task.state in (State.FAILED, State.CANCELLED):
        notice.follow(session.names.task, "")
    else:
        return False
    return True


def say_extent(notice: Notice, session: QtSession, tracker: BasisTracker, about: str) -> None:
    """Say what settled bases were fitted on. `about` replaces the usual remarks."""
    found = tracker.discovery
    refit = "Refit", lambda: session.read_again(refit=True)
    if found.projected.issuperset(found.digests):
        notice.say("These bases were fitted to other photos, and are applied unchanged.", refit)
    elif found.projected:
        added = counted(len(found.projected), "added photo")
        notice.say(f"The bases were fitted without {added}.", refit)
    else:
        plain = WHAT_THEY_ARE if found.inside is None else ""
        notice.say(f"{_extent(found)} {about or _remarks(session, tracker) or plain}".strip())


def _extent(found: Discovery) -> str:
    rank = found.bases.rank
    if found.inside:
        noun = found.inside.opening.removesuffix("s")
        return f"{counted(rank, noun)}, found in what that basis explains."
    extent, photos = "all" if found.read is None else "these", counted(len(found.seen), "photo")
    return f"{counted(rank, 'basis', 'bases')}, fitted on {extent} {photos}."


def _remarks(session: QtSession, tracker: BasisTracker) -> str:
    edits, found = session.edits.at(tracker.level), tracker.discovery
    absent = [name for each, name in edits.names.items() if each not in tracker.identities]
    held = sum(basis is not None for basis in found.steered.values())
    lost, rank = len(found.steered) - held, found.bases.settings.rank or 0
    remarks = {
        f"Not in this fit: {', '.join(absent)}.": absent,
        f"{held} steered by you{', more than the rank' * (held > rank)}.": held,
        f"{lost} that you steered cannot be made from the photos that are left.": lost,
        f"{len(tracker.vanished)} vanished or merged.": tracker.vanished,
    }
    return " ".join(text for text, applies in remarks.items() if applies)
