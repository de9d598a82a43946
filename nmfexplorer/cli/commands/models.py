from typing import Annotated, Any

import typer

from nmfexplorer.cli import console
from nmfexplorer.cli.invocation import Invocation, Output, command
from nmfexplorer.models.weights import Network
from nmfexplorer.session.reading.devices import planned_device
from nmfexplorer.session.reading.networks import known_networks, network_named

run = typer.Typer(help="List and download pretrained models.", no_args_is_help=True)


@run.command("list")
@command()
def list_models(call: Invocation) -> Output:
    """Show the models that feature types need, where they are, and where they would run."""
    records = [_record(network) for network in known_networks()]
    device, in_words = planned_device(call.progress)

    def show() -> None:
        for record in records:
            console.say("{name}: {title}, {megabytes:,} MB, from {repository}".format(**record))
            console.say(f"  Licence: {record['licence']}")
            console.say(f"  In {record['path']}" if record["path"] else "  Not downloaded")
        console.say(f"Device: {in_words}")

    return Output({"models": records, "device": device}, show)


@run.command("get")
@command()
def get(
    call: Invocation,
    name: Annotated[str, typer.Argument(metavar="NAME", help="As `models list` shows it.")],
) -> Output:
    """Download a model, unless it is already here, and print its folder."""
    network = network_named(name)
    console.note(f"{network.title}. Licence: {network.licence}.")
    network.download(call.progress)
    record = _record(network)
    return Output(record, lambda: console.say(str(record["path"])))


def _record(network: Network) -> dict[str, Any]:
    fields = ("name", "title", "repository", "revision", "megabytes", "licence")
    return {field: getattr(network, field) for field in fields} | {"path": network.location()}
