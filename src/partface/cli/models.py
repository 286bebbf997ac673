"""`partface models`."""

import sys
from typing import Annotated

import typer

from partface.cli.options import FormatOption, NetworkOption
from partface.report.rows import RowWriter


def models(
    download: Annotated[
        bool, typer.Option("--download", help="First fetch and check the networks of fused, with --network if given.")
    ] = False,
    network: NetworkOption = None,
    format: FormatOption = "table",
) -> None:
    """List the models, with their origins and licences."""
    from partface.models import catalogue, converted
    from partface.models.embedding import load_network
    from partface.models.runtime import SHIPPED

    if download:
        load_network(network, retry=True)
        converted.session(catalogue.YUNET, "cpu", retry=True)
    elif network:
        raise typer.BadParameter("It says what to fetch, so it needs --download.", param_hint="--network")
    files = {model: catalogue.existing(SHIPPED / f"{model.name}.onnx") for model in catalogue.SHIPPED}
    files |= {model: converted.installed_path(model) for model in (catalogue.DEFAULT, catalogue.YUNET)}
    files |= {model: catalogue.find(model.origin) for model in catalogue.PRESETS}
    fields = ["name", "status", "licence", "purpose", "origin", "path"]
    rows = (
        {**vars(model), "status": "installed" if file else "absent", "path": file and str(file)}
        for model, file in files.items()
    )
    RowWriter(sys.stdout, format, dict.fromkeys(fields, 0)).write(*rows)
