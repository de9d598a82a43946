"""An audit in words and as JSON. The sentences say what the figures show, and claim no cause."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from nmfexplorer.audits.associations import evidence
from nmfexplorer.audits.model import Audit, Contrast, Difference, Evidence, Shortcut
from nmfexplorer.collection.model import Photo
from nmfexplorer.runtime.arrays import Array

_VERDICTS = {
    "holds": "It holds in {}",
    "weaker": "It is weaker in {}",
    "fails": "It fails in {}",
    "unclear": "It is unclear whether it holds in {}",
}


class Finding(NamedTuple):
    """A sentence about a basis, with the photos in which to look for it and for its absence."""

    sentence: str
    basis: int
    contrast: Contrast
    showing: Array
    showing_title: str
    lacking: Array
    lacking_title: str


@dataclass(frozen=True, eq=False)
class AuditReport:
    """An audit with the photos and the bases that it speaks of."""

    audit: Audit
    photos: Sequence[Photo]
    numbers: Sequence[int]  # of the bases, as the user sees them
    names: Sequence[str]  # the user's, or else suggested ones, or ""
    suggested: Sequence[bool]  # whether nobody has confirmed each name

    def title(self, basis: int) -> str:
        """Return a basis's number and name, as `5  water?` or `Basis 5`."""
        if name := self.names[basis]:
            return f"{self.numbers[basis]}  {name}{'?' if self.suggested[basis] else ''}"
        return f"Basis {self.numbers[basis]}"

    def evidence(self, finding: Finding) -> Evidence:
        return evidence(self.audit, finding.basis, finding.showing, finding.lacking)

    def cell(self, basis: int, group: int) -> Finding:
        """Return what the table says of a basis and a group, whether significant or not."""
        audit = self.audit
        contrast, name = audit.table.at(basis, group), f"“{audit.groups.names[group]}”"
        if not audit.table.significant[basis, group]:
            relation = "shows no clear link with"
        else:
            relation = "goes with" if contrast.effect > 0 else "is rarer in"
        sentence = (
            f"{self._subject(basis)} {relation} {name}: it is in {contrast.inside:.0%} of those "
            f"photos, and {contrast.outside:.0%} of the others."
        )
        members = audit.groups.members[group]
        titles = f"{name} with it", f"{name} without it"
        return Finding(sentence, basis, contrast, members, titles[0], members, titles[1])

    @cached_property
    def associations(self) -> list[Finding]:
        return [self.cell(basis, group) for basis, group, _ in self.audit.associations]

    @cached_property
    def differences(self) -> list[Finding]:
        return [self._difference(each) for each in self.audit.differences]

    @cached_property
    def shortcuts(self) -> list[Finding]:
        return [self._shortcut(each) for each in self.audit.shortcuts]

    @property
    def comparison(self) -> str:
        """The two groups that `differences` compares, or ""."""
        sides = self.audit.sides
        return f"“{sides.names[0]}” against “{sides.names[1]}”" if sides else ""

    def document(self) -> dict[str, list[Any]]:
        """Return the tables of the `audit` command."""
        audit, paths = self.audit, [photo.path for photo in self.photos]
        groups, classes = audit.groups.names, audit.classes.names

        def row(finding: Finding, **columns: object) -> dict[str, Any]:
            examples, exceptions = self.evidence(finding)
            if finding.contrast.effect < 0 and finding.showing is finding.lacking:
                examples, exceptions = exceptions, examples
            return {
                "basis": self.numbers[finding.basis],
                "name": self.names[finding.basis],
                **columns,
                **_figures(finding.contrast),
                "threshold": float(audit.thresholds[finding.basis]),
                "sentence": finding.sentence,
                "examples": [paths[photo] for photo in examples],
                "exceptions": [paths[photo] for photo in exceptions],
            }

        def difference(each: Difference, finding: Finding) -> dict[str, Any]:
            assert audit.sides
            within = None if each.within is None else classes[each.within]
            return row(
                finding, group=audit.sides.names[0], other=audit.sides.names[1], within=within
            )

        def shortcut(each: Shortcut, finding: Finding) -> dict[str, Any]:
            test = each.test and _figures(each.test) | {"accuracy": each.test.accuracy}
            accuracy = each.train.accuracy
            return row(
                finding, group=classes[each.group], accuracy=accuracy, verdict=each.verdict
            ) | {"test": test}

        return {
            "associations": [
                row(finding, group=groups[each.group])
                for each, finding in zip(audit.associations, self.associations, strict=True)
            ],
            "differences": list(map(difference, audit.differences, self.differences)),
            "shortcuts": list(map(shortcut, audit.shortcuts, self.shortcuts)),
            "doubtful": [
                {"path": paths[photo], "keyword": keyword, "instead": instead, "score": score}
                for photo, keyword, instead, score in audit.doubtful
            ],
            "leaks": [[paths[photo] for photo in each] for each in audit.leaks],
        }

    def _subject(self, basis: int) -> str:
        number, name = self.numbers[basis], self.names[basis]
        if not name:
            return f"Basis {number}"
        return f"“{name}{'?' if self.suggested[basis] else ''}” (basis {number})"

    def _difference(self, difference: Difference) -> Finding:
        sides, classes = self.audit.sides, self.audit.classes
        assert sides
        basis, within, contrast = difference
        names, members = [f"“{name}”" for name in sides.names], list(sides.members)
        shares, scope = [contrast.inside, contrast.outside], ""
        if within is not None:
            scope, in_class = f"Within “{classes.names[within]}”: ", classes.mask(within)
            members = [each[in_class[each]] for each in members]
        more, less = (0, 1) if contrast.effect > 0 else (1, 0)
        rest = f"{shares[less]:.0%}" if shares[less] else "none"
        sentence = (
            f"{scope}{self._subject(basis)} is in {shares[more]:.0%} of {names[more]}, and in "
            f"{rest} of {names[less]}."
        )
        titles = f"{scope}{names[more]} with it", f"{scope}{names[less]} without it"
        return Finding(
            sentence, basis, contrast, members[more], titles[0], members[less], titles[1]
        )

    def _shortcut(self, shortcut: Shortcut) -> Finding:
        basis, group, train, test, verdict = shortcut
        members, name = self.audit.classes.members[group], f"“{self.audit.classes.names[group]}”"
        held_out = self.audit.test[members]
        sentence = (
            f"{self._subject(basis)} alone tells {name} from the rest with {train.accuracy:.0%} "
            "balanced accuracy"
        )
        lacking, lacking_title = members, f"{name} without it"
        if test and verdict:
            sentence += (
                f" in training. {_VERDICTS[verdict].format('the test photos')}: {test.accuracy:.0%}"
            )
            lacking, lacking_title = members[held_out], f"Test photos of {name} without it"
        showing = members[~held_out]
        return Finding(
            f"{sentence}.", basis, train, showing, f"{name} with it", lacking, lacking_title
        )


def _figures(contrast: Contrast) -> dict[str, float]:
    inside, outside, low, high = contrast
    return {
        "inside": inside,
        "outside": outside,
        "effect": contrast.effect,
        "low": low,
        "high": high,
    }
