"""What every command starts from: its options, turned into a project and a workspace."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.collection.model import Collection, ReadOptions
from nmfexplorer.collection.reader import report_problems
from nmfexplorer.export.guard import check_folder
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.project.file import save_new
from nmfexplorer.project.model import Project
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import set_jobs
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.opening import is_project, open_workspace, project_at, with_reading
from nmfexplorer.session.workspace import Workspace

Source = Annotated[Path, typer.Argument(metavar="PATH", help="A folder of photos or a project.")]
SaveAs = Annotated[
    Path | None, typer.Option(metavar="PROJECT", help="Also keep the model in a new .nmfx file.")
]
_SETTINGS = {field.name for field in fields(Settings)}


@dataclass(frozen=True)
class Answer:
    """What a command prints once its progress bar has gone."""

    document: Mapping[str, Any]  # with --json
    show: Callable[[], object]  # otherwise


@dataclass(frozen=True)
class Request:
    given: Mapping[str, Any]  # the shared options that the user gave
    progress: Progress

    def settings(self, defaults: Settings) -> Settings:
        chosen = {name: value for name, value in self.given.items() if name in _SETTINGS}
        if "words" in chosen:
            chosen["words"] = options.word_count(chosen["words"])
        return defaults.overridden(chosen)

    def project(self, path: Path) -> Project:
        project = project_at(path, self.given.get("photos"))
        reading = self.reading(project.reading)
        project = project if reading == project.reading else with_reading(project, reading)
        return replace(project, settings=self.settings(project.settings))

    def reading(self, defaults: ReadOptions) -> ReadOptions:
        saved_sources = None if "labels" in self.given else defaults.sources
        return ReadOptions(
            labels=self.given.get("labels", defaults.labels),
            aliases=self.given.get("aliases", defaults.aliases),
            sources=tuple(self.given["source"]) if "source" in self.given else saved_sources,
            folder_keywords=self.given.get("folder_keywords", defaults.folder_keywords),
        )

    def open(self, path: Path) -> tuple[Workspace, Project]:
        """Ready to compute: problems are reported, and a model that is needed is fetched."""
        workspace, project = self.read(path)
        report_problems(workspace.collection, self.progress)
        self._check_against(workspace.collection)
        if workspace.collection.matrix is None:
            self.fetch_models(project.settings.for_features().features)
        return workspace, project

    def read(self, path: Path) -> tuple[Workspace, Project]:
        workspace, project = open_workspace(self.project(path), self.progress)
        found = [source.name for source in workspace.collection.sources]
        for name in self.given.get("source", ()):
            if name not in found:
                raise InputError(
                    f"There is no source {name!r}. Found: {', '.join(found) or 'none'}."
                )
        return workspace, project

    def _check_against(self, collection: Collection) -> None:
        """Before any features are extracted, which may take minutes."""
        if not collection.photos:
            raise InputError(f"{collection.root} holds no readable photos. Choose another folder.")
        if collection.matrix is not None and self.given.keys() & {"features", "terms"}:
            self.progress.warn("The collection's own matrix takes the place of features and terms.")

    def fetch_models(self, features: str) -> None:
        for kind in FeatureSettings(features).types:
            for network in kind.networks:
                network.download(self.progress)

    def warn_of_unread_options(self, settings: Settings) -> None:
        tuning = {*options.FIT, *options.ANNOTATOR, "weighting"} - {"method", "min_count"}
        self.warn_of_unread(tuning.difference(settings.read_by_method()), settings.method)

    def warn_of_unread(self, unread: Iterable[str], method: str) -> None:
        for name in sorted(self.given.keys() & unread):
            self.progress.warn(f"--method {method} does not use {options.flag_of(name)}.")


def check_rank(request: Request, workspace: Workspace) -> None:
    """The limit that is known before the features are. Each method may have a lower one."""
    rank, photos = request.given.get("rank", 1), len(workspace.collection.photos)
    if rank > photos:
        raise InputError(f"A rank of {rank} is too high for {photos} photos. Choose a lower one.")


def check_new_project(path: Path | None) -> None:
    """Before the work, not after it."""
    if path and (path.exists() or not is_project(path)):
        raise InputError(f"--save needs the name of a new .nmfx file, and {path} is not one.")
    if path:
        check_folder(path.parent)


def save_if_asked(project: Project, path: Path | None) -> None:
    if path:
        console.note(f"Saved the project as {save_new(project, path)}")


def settings_used(settings: Settings, workspace: Workspace, progress: Progress) -> dict[str, Any]:
    terms = workspace.index(settings, progress).counts.shape[0]
    return asdict(settings) | {"terms": terms}


def command(*shared: str) -> Callable[[Callable[..., Answer]], Callable[..., None]]:
    """Give a function the `shared` options, which it receives as its first argument."""
    names = (*shared, *options.ALWAYS)

    def decorate(function: Callable[..., Answer]) -> Callable[..., None]:
        def run(**values: Any) -> None:
            taken = {name: values.pop(name) for name in names}
            given = {name: value for name, value in taken.items() if value not in (None, [])}
            set_jobs(given.get("jobs"))
            with console.reporting() as progress:
                answer = function(Request(given, progress), **values)
            if given.get("json"):
                console.print_json(answer.document)
            else:
                answer.show()

        own = list(inspect.signature(function).parameters.values())[1:]
        parameters = [*own, *map(_parameter, names)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        run.__doc__ = function.__doc__
        return run

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    option = options.OPTIONS[name]
    declared = typer.Option(
        options.flag_of(name),
        metavar=option.metavar or None,
        help=options.help_of(name),
        show_default=False,
    )
    annotation = Annotated[option.kind | None, declared]  # type: ignore[name-defined]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
