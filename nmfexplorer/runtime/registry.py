"""Finding the parts of one kind: those built in, and those that installed packages add."""

import importlib
import pkgutil
import re
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from importlib.metadata import entry_points
from typing import Any, TypeVar

from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.settings import Parameter

#: Options that mean something else, so that no parameter of a part may be called so.
RESERVED_NAMES = frozenset(
    """a accept accept_under aliases all b bases between built_in by call conflicts device
    discovery dry_run encoding everything exclude features fill folder_keywords format full
    help highest inside jobs json keys keyword keywords kind label_maps labels method methods
    min_count mirror model names naming neighbours only only_split open_vocabulary out
    openings outlines paper parameters part path photo photos project reference repeats run save
    scheduler sizes source split suggestions take_back terms texts threshold top train_size
    unexplained using words""".split()  # noqa: SIM905
)


@dataclass(frozen=True, eq=False)
class Part:
    """Something that can be chosen by name, such as a feature type or an annotation method.

    Parameters
    ----------
    name
        As it is typed in an option and saved in a project: lower case, digits and hyphens.
    title
        As menus show it.
    description
        A sentence for its tooltip.
    parameters
        The settings that it reads.
    position
        Parts are listed in this order, and then by name.
    """

    name: str
    title: str
    description: str
    _: KW_ONLY
    parameters: tuple[Parameter[Any], ...] = ()
    position: int = 1000

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", self.name):
            raise ValueError(f"{self.name!r} is not made of lower case, digits and hyphens")
        for parameter in self.parameters:
            if parameter.name in RESERVED_NAMES or not parameter.name.isidentifier():
                raise ValueError(f"a parameter cannot be called {parameter.name!r}")
            parameter.check(parameter.default)

    def __str__(self) -> str:
        return self.description

    def reads(self, parameter: Parameter[Any]) -> bool:
        return any(each.name == parameter.name for each in self.parameters)


Kind = TypeVar("Kind", bound=Part)


class Registry(Mapping[str, Kind]):
    """The parts of one kind, by name. They are imported on first use.

    Built-in parts are the instances of `kind` in the module `source`, or in the modules of that
    package. Other packages add theirs through the entry-point `group`.
    """

    def __init__(self, noun: str, kind: type[Kind], source: str, group: str | None = None) -> None:
        self.noun = noun
        self._kind, self._source, self._group = kind, source, group
        self._loaded: tuple[dict[str, Kind], list[str]] | None = None

    def named(self, name: str) -> Kind:
        """Return the part that a user asked for, or raise `InputError`."""
        if name not in self:
            refusal = f"There is no {self.noun} {name!r}. Choose {', '.join(self)}."
            raise InputError(" ".join([refusal, *self.problems]))
        return self[name]

    @property
    def problems(self) -> list[str]:
        """The reasons why any plug-ins were left out."""
        return self._load()[1]

    @property
    def parameters(self) -> dict[str, Parameter[Any]]:
        """What any of the parts reads, as the first of them declares it."""
        declared: dict[str, Parameter[Any]] = {}
        for part in self.values():
            for parameter in part.parameters:
                declared.setdefault(parameter.name, parameter)
        return declared

    def __getitem__(self, name: str) -> Kind:
        return self._load()[0][name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._load()[0])

    def __len__(self) -> int:
        return len(self._load()[0])

    def _load(self) -> tuple[dict[str, Kind], list[str]]:
        # No lock: two threads find the same parts, and one could deadlock with an import's.
        if self._loaded is None:
            parts = {part.name: part for part in self._built_in()}
            problems = self._add_plugins(parts)
            ordered = sorted(parts.values(), key=lambda part: (part.position, part.name))
            self._loaded = {part.name: part for part in ordered}, problems
        return self._loaded

    def _built_in(self) -> Iterator[Kind]:
        source = importlib.import_module(self._source)
        inside = pkgutil.iter_modules(getattr(source, "__path__", []), f"{self._source}.")
        for module in [source, *(importlib.import_module(each.name) for each in inside)]:
            yield from (each for each in vars(module).values() if isinstance(each, self._kind))

    def _add_plugins(self, parts: dict[str, Kind]) -> list[str]:
        problems = []
        for entry in entry_points(group=self._group) if self._group else ():
            try:
                part = entry.load()
                if not isinstance(part, self._kind):
                    raise TypeError(f"it is not a {self._kind.__name__}")
                if parts.setdefault(part.name, part) is not part:
                    raise ValueError(f"another {self.noun} is called {part.name!r}")
            except Exception as error:  # someone else's code must not stop the app
                problems.append(f"The plug-in {entry.value} was left out: {error}.")
        return problems
