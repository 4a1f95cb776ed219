import click

from tfidf_cli.cli.options import CLASSIFIER, READING, VECTORIZER, data_argument, output_option
from tfidf_cli.cli.session import Outcome, Session, command
from tfidf_cli.notes import plural


@command(READING + VECTORIZER + CLASSIFIER, cluster=True)
@data_argument
@click.option("--vectorizer", metavar="FILE", help="Use this vectorizer on text, instead of fitting one.")
@output_option("Where to save the model.")
def train(session: Session, data: tuple[str, ...], vectorizer: str | None, output: str) -> Outcome:
    """Train a classifier on labelled text or features."""
    from tfidf_cli.features.vectorizer import Vectorizer
    from tfidf_cli.workflows import description, stages

    fitted = Vectorizer.load(vectorizer) if vectorizer else None
    model = stages.train(session.workers, session.data(data, "train"), session.config, fitted)
    model.save(output)
    report = description.describe_model(model) | session.workers.traffic()
    sizes = (plural(model.rows, "row"), plural(model.vectorizer.width, "term"), plural(len(model.classes), "class"))
    nearness = f"; an estimated {model.linear.gap:.0e} from the optimum" if "gap" in report else ""
    return Outcome(report, f"{output}: {model.settings.classifier} on {', '.join(sizes)}{nearness}")
