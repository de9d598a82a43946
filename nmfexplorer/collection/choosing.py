"""Which of the sources that were found to use, and in what order."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nmfexplorer.collection.matching import Matched
from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.formats.labels.sources import MAIN_TABLE, Kind

_DRAWN = (Kind.OUTLINES, Kind.BOXES)
_TYPED = (Kind.TABLE, Kind.SIDECARS, Kind.EMBEDDED, Kind.EXPORT)


@dataclass
class Choice:
    used: list[Matched]  # where several speak of a photo, the first wins
    keyword_sources: list[Matched]  # likewise; leaves out outlines that only outline
    warnings: list[str] = field(default_factory=list)


def by_precedence(found: Sequence[Matched], given: Sequence[Matched]) -> list[Matched]:
    """`given` are the sources in `ReadOptions.labels`, and `found` all the others."""
    return sorted(given, key=_precedence) + sorted(found, key=_precedence)


def choose(ranked: list[Matched], given: Sequence[Matched], options: ReadOptions) -> Choice:
    if options.sources is not None:
        choice = _with_keywords([m for m in ranked if m.source.name in options.sources])
        missing = set(options.sources) - {matched.source.name for matched in ranked}
        choice.warnings += [f"The label source {name!r} was not found." for name in sorted(missing)]
    else:
        choice = _automatic(ranked, given)
    if options.folder_keywords:
        choice.used += [m for m in ranked if m.source.kind is Kind.FOLDERS and m not in choice.used]
    return choice


def _precedence(matched: Matched) -> tuple[Kind, bool, int, str]:
    source = matched.source
    labelled = sum(bool(entry.keywords) for entry in matched.entries.values())
    return source.kind, source.name.lower() != MAIN_TABLE, -labelled, source.name


def _automatic(ranked: list[Matched], given: Sequence[Matched]) -> Choice:
    """Given labels replace what is found: all its keywords, and its outlines if they have any."""
    kinds = {matched.source.kind for matched in given}
    replaced = {Kind.MATRIX} & kinds
    replaced |= {*_TYPED} if kinds - {Kind.MATRIX} else set()
    replaced |= {*_DRAWN} if kinds & {*_DRAWN} else set()
    used: list[Matched] = []
    warnings = []
    for matched in ranked:
        source = matched.source
        if not source.automatic or (matched not in given and source.kind in replaced):
            continue
        if rival := next((other for other in used if _displaces(other, matched)), None):
            warnings.append(
                f"Both {rival.source.name} and {source.name} label these photos; the first is "
                "used. To use the other, choose it under Keyword Sources or with --labels."
            )
        elif matched.entries or source.kind is not Kind.MATRIX:
            used.append(matched)
    choice = _with_keywords(used)
    if not given:
        choice = _preferring_outline_labels(choice)
    choice.warnings += warnings + _unused_tables(ranked, used)
    return choice


def _displaces(first: Matched, second: Matched) -> bool:
    """train.csv and test.csv add up; two tables about the same photos are alternatives."""
    kind = first.source.kind
    if kind is not second.source.kind or kind not in (Kind.TABLE, Kind.OUTLINES, Kind.MATRIX):
        return False
    shared = len(first.entries.keys() & second.entries.keys())
    return kind is Kind.MATRIX or 2 * shared > min(len(first.entries), len(second.entries))


def _with_keywords(used: list[Matched]) -> Choice:
    """Outline labels serve as keywords only where no table gives any."""
    tabled = any(m.source.kind is Kind.TABLE and m.entries for m in used)
    left_out = (Kind.FOLDERS, *_DRAWN) if tabled else (Kind.FOLDERS,)
    return Choice(used, [matched for matched in used if matched.source.kind not in left_out])


def _preferring_outline_labels(choice: Choice) -> Choice:
    """In a set gathered from the web, a few photos still carry their owners' unrelated tags."""
    sources = choice.keyword_sources
    embedded = next((m for m in sources if m.source.kind is Kind.EMBEDDED), None)
    outlined = {path for m in sources if m.source.kind in _DRAWN for path in m.entries}
    stray = len(outlined & embedded.entries.keys()) if embedded else 0
    if embedded and 0 < 2 * stray <= len(outlined):
        sources.sort(key=lambda matched: (matched.source.kind is Kind.EXPORT, matched is embedded))
        choice.warnings.append(
            f"Only {stray} of the {len(outlined)} outlined photos have embedded keywords, "
            "so the outline labels are used for all of them."
        )
    return choice


def _unused_tables(ranked: list[Matched], used: list[Matched]) -> list[str]:
    tables = [matched for matched in ranked if matched.source.kind is Kind.TABLE]
    if not tables or any(matched in used for matched in tables):
        return []
    file = tables[0].source.name.partition("#")[0]
    unclear = not any(matched.source.automatic for matched in tables)
    return [f"{file} was not used: head its column of keywords `keywords`."] if unclear else []
