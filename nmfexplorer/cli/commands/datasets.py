from typing import Annotated, Any

import typer

from nmfexplorer.cli import console
from nmfexplorer.cli.invocation import Invocation, Output, command
from nmfexplorer.collection.datasets import Dataset, dataset_named, known_datasets
from nmfexplorer.samples.downloads import download_dataset
from nmfexplorer.samples.downloads import downloaded as downloaded_dataset

run = typer.Typer(help="List and download public data sets.", no_args_is_help=True)


@run.command("list")
@command()
def list_datasets(call: Invocation) -> Output:
    """Show the known data sets, their terms, and where the downloaded ones are."""
    records = [_record(dataset) for dataset in known_datasets()]

    def show() -> None:
        for record in records:
            console.say(f"{record['name']}: {record['summary']}")
            console.say(f"  Credit: {record['credit']}\n  Terms: {record['terms']}")
            console.say(f"  In {record['path']}" if record["path"] else "  Not downloaded")

    return Output({"datasets": records}, show)


@run.command("get")
@command()
def get(
    call: Invocation,
    name: Annotated[str, typer.Argument(metavar="NAME", help="As `datasets list` shows it.")],
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Another address with the same archives.")
    ] = None,
) -> Output:
    """Download a data set, unless it is already here, and print its folder."""
    dataset = dataset_named(name)
    console.note(f"{dataset.title}. Credit: {dataset.credit} Terms: {dataset.terms}")
    folder = download_dataset(name, call.progress, mirror)
    return Output(_record(dataset), lambda: console.say(str(folder)))


def _record(dataset: Dataset) -> dict[str, Any]:
    fields = ("name", "title", "summary", "credit", "terms", "address")
    described = {field: getattr(dataset, field) for field in fields}
    return described | {"path": downloaded_dataset(dataset.name)}
