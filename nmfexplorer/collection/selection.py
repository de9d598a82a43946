"""Selecting the label sets to use, and their order of precedence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from nmfexplorer.collection.matching import MatchedLabels, rival_warning
from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.formats.labels.label_set import MAIN_TABLE, KeywordEvidence, LabelKind
from nmfexplorer.keywords.keyword import distinct, fold

_OUTLINE_KINDS = (LabelKind.OUTLINES, LabelKind.BOXES)
#: Their keywords are added to a photo's others, and do not compete with them.
ADDED_KINDS = (LabelKind.FOLDERS, LabelKind.PEOPLE)
_KEYWORD_KINDS = (LabelKind.TABLE, LabelKind.SIDECARS, LabelKind.EMBEDDED, LabelKind.EXPORT)
_CLASS_FOLDER = re.compile(r"(^|/)(train|val|valid|validation|test)/[^/]+/[^/]+$", re.IGNORECASE)


@dataclass
class Selection:
    used: list[MatchedLabels]  # where several speak of a photo, the first wins
    keyword_sources: list[MatchedLabels]  # likewise; leaves out outlines that only outline
    warnings: list[str] = field(default_factory=list)
    #: These would be used, if anything showed that they hold keywords.
    doubtful: list[MatchedLabels] = field(default_factory=list)


def by_precedence(
    found: Sequence[MatchedLabels], given: Sequence[MatchedLabels]
) -> list[MatchedLabels]:
    """`given` are the sources in `ReadOptions.labels`, and `found` all the others."""
    return sorted(given, key=_precedence) + sorted(found, key=_precedence)


def select_labels(
    ranked: list[MatchedLabels], given: Sequence[MatchedLabels], options: ReadOptions
) -> Selection:
    if options.sources is not None:
        chosen = options.sources
        selection = _with_keywords(
            [m for m in ranked if m.source.name in chosen or m.source.kind is LabelKind.DATES]
        )
        missing = set(options.sources) - {matched.source.name for matched in ranked}
        selection.warnings += [
            f"The label source {name!r} was not found." for name in sorted(missing)
        ]
    else:
        automatic = [matched for matched in ranked if matched.source.automatic]
        trusted = [matched for matched in automatic if _holds_keywords(matched, ranked)]
        selection = _automatic(trusted, given)
        if trusted != automatic:
            selection.doubtful = [m for m in _automatic(automatic, given).used if m not in trusted]
        selection.warnings += _unused_tables(ranked, selection)
    if options.folder_keywords:
        selection.used += [
            m for m in ranked if m.source.kind is LabelKind.FOLDERS and m not in selection.used
        ]
    if options.sources is None:
        selection.warnings += _offers(ranked, selection.used)
    return selection


def _precedence(matched: MatchedLabels) -> tuple[LabelKind, bool, int, str]:
    source = matched.source
    labelled = sum(bool(entry.keywords) for entry in matched.entries.values())
    return source.kind, source.name.lower() != MAIN_TABLE, -labelled, source.name


def _holds_keywords(matched: MatchedLabels, ranked: list[MatchedLabels]) -> bool:
    """Return whether the set is known to hold keywords, well enough to be used unasked."""
    if matched.source.evidence is not KeywordEvidence.FORM:
        return matched.source.evidence is KeywordEvidence.STATED
    own = [m for m in ranked if m.source.kind in (LabelKind.SIDECARS, LabelKind.EMBEDDED)]
    disagreeing = 0
    for path, entry in matched.entries.items():
        in_metadata = {fold(w) for m in own if path in m.entries for w in m.entries[path].words}
        if in_metadata and in_metadata.isdisjoint(map(fold, entry.words)):
            disagreeing += 1
    return 2 * disagreeing <= len(matched.entries)


def _automatic(ranked: list[MatchedLabels], given: Sequence[MatchedLabels]) -> Selection:
    """The default selection. Given labels replace found keywords, and outlines if any."""
    kinds = {matched.source.kind for matched in given}
    replaced = {LabelKind.MATRIX} & kinds
    replaced |= {*_KEYWORD_KINDS} if kinds - {LabelKind.MATRIX, LabelKind.DATES} else set()
    replaced |= {*_OUTLINE_KINDS} if kinds & {*_OUTLINE_KINDS} else set()
    used: list[MatchedLabels] = []
    warnings = []
    for matched in ranked:
        source = matched.source
        if matched not in given and source.kind in replaced:
            continue
        if rival := next((other for other in used if _are_alternatives(other, matched)), None):
            warnings.append(rival_warning(rival.source.name, source.name))
        elif matched.entries or source.kind is not LabelKind.MATRIX:
            used.append(matched)
    selection = _with_keywords(used)
    if not given:
        selection = _preferring_outline_labels(selection)
    selection.warnings += warnings
    return selection


def _are_alternatives(first: MatchedLabels, second: MatchedLabels) -> bool:
    """Whether two sets of one kind label mostly the same photos, unlike train and test."""
    kinds = {first.source.kind, second.source.kind}
    if kinds == {LabelKind.MATRIX}:
        return True
    if kinds != {LabelKind.TABLE} and not kinds <= {*_OUTLINE_KINDS}:
        return False
    shared = first.entries.keys() & second.entries.keys()
    if 2 * len(shared) <= min(len(first.entries), len(second.entries)):
        return False
    if len(kinds) == 1:
        return True
    # Boxes fill in for the photos that have no outlines, if both are of the same things.
    pairs = ([{*map(fold, m.entries[p].keywords or ())} for m in (first, second)] for p in shared)
    return 2 * sum(bool(a and b and not a & b) for a, b in pairs) > len(shared)


def _with_keywords(used: list[MatchedLabels]) -> Selection:
    """Outline labels serve as keywords only where no table gives any."""
    tabled = any(m.source.kind is LabelKind.TABLE and m.entries for m in used)
    left_out = (*ADDED_KINDS, *_OUTLINE_KINDS) if tabled else ADDED_KINDS
    return Selection(used, [matched for matched in used if matched.source.kind not in left_out])


def _preferring_outline_labels(selection: Selection) -> Selection:
    """Rank outline labels above a few embedded keywords, as in sets gathered from the web."""
    sources = selection.keyword_sources
    embedded = next((m for m in sources if m.source.kind is LabelKind.EMBEDDED), None)
    outlined = {path for m in sources if m.source.kind in _OUTLINE_KINDS for path in m.entries}
    stray = len(outlined & embedded.entries.keys()) if embedded else 0
    if embedded and 0 < 2 * stray <= len(outlined):
        sources.sort(
            key=lambda matched: (matched.source.kind is LabelKind.EXPORT, matched is embedded)
        )
        selection.warnings.append(
            f"Only {stray} of the {len(outlined)} outlined photos have embedded keywords, "
            "so the outline labels are used for all of them."
        )
    return selection


def _unused_tables(ranked: list[MatchedLabels], selection: Selection) -> list[str]:
    """Return warnings about the tables that could have given keywords."""
    if selection.doubtful:
        first, *others = (matched.source.name for matched in selection.doubtful)
        subject = f"{first}, like {len(others):,} other source(s)," if others else first
        return [
            f"{subject} was not used, because nothing shows that it holds true keywords. "
            "If it does, choose it under Keyword Sources or with --source."
        ]
    tables = [matched for matched in ranked if matched.source.kind is LabelKind.TABLE]
    if not tables or any(matched in selection.used for matched in tables):
        return []
    file = tables[0].source.name.partition("#")[0]
    unclear = not any(matched.source.automatic for matched in tables)
    remedy = "head its column of keywords `keywords`"
    if "#" not in tables[0].source.name:
        remedy = "if it holds true keywords, choose it under Keyword Sources or with --labels"
    return [f"{file} was not used: {remedy}."] if unclear else []


def _offers(ranked: list[MatchedLabels], used: list[MatchedLabels]) -> list[str]:
    """Point out labels that are used only on request."""
    offers = []
    for matched in ranked:
        source = matched.source
        if source.kind is LabelKind.PEOPLE and (count := _count_with_new_words(matched, used)):
            offers.append(
                f"{source.description} are named for {count:,} photo(s). To add "
                f"them as keywords, choose {source.name} under Keyword Sources or with --source."
            )
        elif source.kind is LabelKind.FOLDERS and not used and _is_sorted_by_class(matched):
            offers.append(
                "The photos seem to be in a folder for each class. To use the folders' names as "
                "keywords, tick them under Keyword Sources or pass --folder-keywords."
            )
    return offers


def _count_with_new_words(matched: MatchedLabels, used: list[MatchedLabels]) -> int:
    """Return how many photos the set names a word for that no used set gives them."""
    count = 0
    for path, entry in matched.entries.items():
        given = (word for each in used if path in each.entries for word in each.entries[path].words)
        known = {fold(name) for word in distinct(given) for name in (word, word.leaf)}
        if not known.issuperset(map(fold, entry.words)):
            count += 1
    return count


def _is_sorted_by_class(folders: MatchedLabels) -> bool:
    return all(_CLASS_FOLDER.search(path) for path in folders.entries)
