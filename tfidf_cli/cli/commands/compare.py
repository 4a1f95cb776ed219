from typing import Annotated

import typer

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import AbstainLabel, MinConfidence, data_argument, parse_limits
from tfidf_cli.errors import SettingError
from tfidf_cli.settings.config import READING


@command(
    examples=["tfidf compare test.csv -m model.npz -m tuned.npz --max-drop accuracy=0.1"],
    settings=READING,
    config=True,
    gates=True,
)
def compare(
    context: Context,
    *,
    data: Annotated[list[str] | None, data_argument("Labelled text, or features.")] = None,
    models: Annotated[
        list[str], typer.Option("-m", "--model", metavar="FILE", help="Give two or more. The first is the baseline.")
    ],
    max_drop: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Exit with 1 if a metric worsens by more, or a label has vanished."),
    ] = None,
    min_confidence: MinConfidence = None,
    abstain_label: AbstainLabel = None,
) -> Output:
    """Test whether models really differ on one test set."""
    from tfidf_cli.models.model import Model
    from tfidf_cli.report import summaries
    from tfidf_cli.workflows.compare import compare, failed_drops

    if len(models) < 2:
        raise SettingError("Give --model at least twice: first the baseline, then what to compare with it.")
    max_drops = parse_limits("--max-drop", max_drop)
    loaded = [(path, Model.load(path).with_abstention(min_confidence, abstain_label)) for path in models]
    comparison = compare(context.workers, context.test_data(data), context.config, loaded)
    return Output(
        comparison,
        summaries.comparison(comparison),
        failures=failed_drops(comparison, max_drops),
        gated_parts=[(model.name, model) for model in comparison.models[1:]],
    )
