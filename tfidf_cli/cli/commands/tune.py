from typing import Annotated

import typer

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import HtmlFile, data_argument, output_option, parsed_by
from tfidf_cli.cli.process import reuse_large_arrays
from tfidf_cli.cli.setting_flags import CLASSIFIER, VECTORIZER
from tfidf_cli.settings import values
from tfidf_cli.settings.config import READING, TRAINING_COLUMNS

METRIC_HELP = (
    "The goal, such as macro_f1 or recall:LABEL. Default: accuracy; micro_f1 for multi-label data; log_loss with "
    "embeddings on few rows; with a target, a ranking metric."
)
BUDGET_HELP = "Skip trials that would end after this, as in 30 or 5m. The final fit comes on top."


@command(
    examples=[
        "tfidf tune train.csv -o tuned.npz",
        "tfidf tune train.csv --metric macro_f1 --time-budget 30 -o tuned.npz --config-out best.yaml",
    ],
    settings=(*READING, *TRAINING_COLUMNS, "validation", "corrections", *VECTORIZER, *CLASSIFIER),
    config=True,
    gates=True,
    cluster=True,
)
def tune(
    context: Context,
    *,
    data: Annotated[list[str] | None, data_argument("Labelled text.")] = None,
    output: Annotated[str, output_option("Where to save the best model.")],
    config_out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write YAML from which `train --config` rebuilds the model.")
    ] = None,
    metric: Annotated[str | None, typer.Option(metavar="NAME", help=METRIC_HELP)] = None,
    time_budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", parser=parsed_by(values.duration), help=BUDGET_HELP)
    ] = None,
    html: HtmlFile = None,
) -> Output:
    """Search for the most accurate settings, and train with them.

    Whatever you set is left alone.
    """
    from tfidf_cli.report import summaries
    from tfidf_cli.workflows.tune import tune

    reuse_large_arrays()
    sources = context.training_data(data)
    tuned = tune(context.workers, sources, context.config, metric, time_budget, with_mistakes=bool(html))
    tuned.model.save(output)
    if config_out:
        from tfidf_cli.settings.yaml_file import write_config

        write_config(tuned.config.updated(train=sources), config_out)
    if html and tuned.first_fold:
        from tfidf_cli.report.page import Section, write_page

        write_page(html, [Section(f"{output}, on held-out rows", tuned.model, tuned.first_fold)])
    return Output(tuned, summaries.leaderboard(tuned))
