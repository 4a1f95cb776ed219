from typing import Annotated

import typer

from tfidf_cli.cli.command import Context, command
from tfidf_cli.cli.options import AbstainLabel, MinConfidence, ModelFile, count_option, parsed_by
from tfidf_cli.server.settings import KEY_VARIABLE, ServerSettings
from tfidf_cli.settings import values

MAX_PORT, MAX_WORKERS = 65_535, 256
DEFAULT = ServerSettings(model="")
HOST_HELP = f"The address to listen on. Default: {DEFAULT.host}. Any but loopback needs a key in {KEY_VARIABLE}."
PORT_OPTION = typer.Option(
    "--port",
    metavar="PORT",
    parser=parsed_by(values.integer(0, MAX_PORT)),
    show_default=False,
    help=f"Default: {DEFAULT.port}. 0 picks a free one.",
)
WORKERS_OPTION = typer.Option(
    metavar="N",
    parser=parsed_by(values.integer(1, MAX_WORKERS)),
    show_default=False,
    help="Processes, to use more cores. Default: 1.",
)
MAX_BODY_OPTION = typer.Option(
    metavar="SIZE",
    parser=parsed_by(values.byte_size),
    show_default=False,
    help=f"The largest request body. Default: {DEFAULT.max_body // 10**6}MB.",
)


@command(examples=["tfidf serve -m model.npz --port 8000"])
def serve(
    context: Context,
    *,
    model: ModelFile,
    host: Annotated[str, typer.Option(metavar="ADDRESS", show_default=False, help=HOST_HELP)] = DEFAULT.host,
    port: Annotated[int, PORT_OPTION] = DEFAULT.port,
    workers: Annotated[int, WORKERS_OPTION] = DEFAULT.workers,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Accept this Host header too. Repeat for several.")
    ] = None,
    max_body: Annotated[int, MAX_BODY_OPTION] = DEFAULT.max_body,
    max_batch: Annotated[
        int, count_option("N", f"Texts in a request. Default: {DEFAULT.max_batch}.")
    ] = DEFAULT.max_batch,
    max_queue: Annotated[
        int, count_option("N", f"Large requests waiting or running in a process. Default: {DEFAULT.max_queue}.")
    ] = DEFAULT.max_queue,
    min_confidence: MinConfidence = None,
    abstain_label: AbstainLabel = None,
) -> None:
    """Answer over HTTP, and switch to a new model when the file is replaced."""
    from tfidf_cli.server.running import serve

    serve(
        ServerSettings(
            model=model,
            host=host,
            port=port,
            workers=workers,
            threads=max(context.workers.jobs // workers, 1),
            allowed_hosts=tuple(allow_host or ()),
            max_body=max_body,
            max_batch=max_batch,
            max_queue=max_queue,
            min_confidence=min_confidence,
            abstain_label=abstain_label,
        )
    )
