import click

from tfidf_cli.cli.options import output_option
from tfidf_cli.cli.session import Outcome, Session, command


@command(takes_config=False, gates=False)
@click.argument("model")
@click.option(
    "--to", type=click.Choice(["sklearn"]), required=True, help="A joblib pipeline of stock scikit-learn classes."
)
@output_option("Where to save it.")
def export(session: Session, model: str, to: str, output: str) -> Outcome:
    """Convert a model for use without this package."""
    import sklearn

    from tfidf_cli.interop.export import save_pipeline
    from tfidf_cli.models.model import Model

    save_pipeline(Model.load(model), output)
    return Outcome(
        {"to": to, "version": sklearn.__version__}, f"{output}: a pipeline for scikit-learn {sklearn.__version__}"
    )
