from typing import Annotated, Any

import typer

from nmfexplorer.cli import console
from nmfexplorer.cli.request import Answer, Request, command
from nmfexplorer.collection import datasets
from nmfexplorer.collection.datasets import Dataset
from nmfexplorer.samples import downloads

run = typer.Typer(help="List and download public data sets.", no_args_is_help=True)


@run.command("list")
@command()
def list_datasets(request: Request) -> Answer:
    """Show the known data sets, their terms, and where the downloaded ones are."""
    records = [_record(dataset) for dataset in datasets.known_datasets()]

    def show() -> None:
        for record in records:
            console.say(f"{record['name']}: {record['summary']}")
            console.say(f"  Credit: {record['credit']}\n  Terms: {record['terms']}")
            console.say(f"  In {record['path']}" if record["path"] else "  Not downloaded")

    return Answer({"datasets": records}, show)


@run.command("get")
@command()
def get(
    request: Request,
    name: Annotated[str, typer.Argument(metavar="NAME", help="As `datasets list` shows it.")],
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Another address with the same archives.")
    ] = None,
) -> Answer:
    """Download a data set, unless it is already here, and print its folder."""
    dataset = datasets.dataset_named(name)
    console.note(f"{dataset.title}. Credit: {dataset.credit} Terms: {dataset.terms}")
    folder = downloads.download(name, request.progress, mirror)
    return Answer(_record(dataset), lambda: console.say(str(folder)))


def _record(dataset: Dataset) -> dict[str, Any]:
    fields = ("name", "title", "summary", "credit", "terms", "address")
    described = {field: getattr(dataset, field) for field in fields}
    return described | {"path": downloads.downloaded(dataset.name)}
