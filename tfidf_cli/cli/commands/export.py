from typing import Annotated

import typer

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import output_option, parsed_by
from tfidf_cli.settings import values

TO_OPTION = typer.Option(
    metavar="sklearn",
    parser=parsed_by(values.choice("sklearn")),
    autocompletion=lambda: ["sklearn"],
    help="A joblib pipeline of stock scikit-learn classes.",
)


@command(examples=["tfidf export model.npz --to sklearn -o pipeline.joblib"])
def export(
    context: Context,
    *,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model from `train` or `tune`.")],
    to: Annotated[str, TO_OPTION],
    output: Annotated[str, output_option("Where to save it.")],
) -> Output:
    """Convert a model for use without this package."""
    from tfidf_cli.interop.export import save_pipeline
    from tfidf_cli.models.model import Model

    exported = save_pipeline(Model.load(model), output)
    return Output(exported, [f"{output}: a pipeline for scikit-learn {exported.version}"])
