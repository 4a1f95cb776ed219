from typing import Annotated

import typer

from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.cli.options import count_option, data_argument, output_option
from tfidf_cli.phrases import plural, quoted_list
from tfidf_cli.settings.config import READING

MODEL_HELP = "Prefer rows that this model is unsure of. Without one, pick typical and varied rows."


@command(
    examples=[
        "tfidf select pool.csv --top 20 -o first.csv",
        "tfidf select pool.csv -m model.npz --labelled train.csv --top 20 -o next.xlsx",
    ],
    settings=(*(name for name in READING if name not in ("exact_labels", "label_from_name")), "seed"),
    config=True,
    cluster=True,
)
def select(
    context: Context,
    *,
    data: Annotated[list[str], data_argument("The pool of unlabelled text.")],
    output: Annotated[str, output_option("Where to write the sheet (.csv, .tsv, .jsonl, .xlsx or .parquet).")],
    model: Annotated[str | None, typer.Option("-m", "--model", metavar="FILE", help=MODEL_HELP)] = None,
    labelled: Annotated[
        list[str] | None,
        typer.Option(metavar="DATA", help="Labelled rows to skip. Similar rows rank lower. Repeatable."),
    ] = None,
    top: Annotated[int, count_option("N", "Rows to pick. Default: 100.")] = 100,
) -> Output:
    """Pick the rows most worth labelling, as a sheet to fill in."""
    from tfidf_cli.data.formats import output_format, write_records
    from tfidf_cli.files import atomic_write
    from tfidf_cli.models.model import Model
    from tfidf_cli.workflows.select import require_replaceable, select

    format, loaded = output_format(output) or "csv", Model.load(model) if model else None
    require_replaceable(output, context.config, loaded)
    result = select(context.workers, data, labelled or (), context.config, loaded, top)
    with atomic_write(output) as stream:
        write_records(stream, [result.sheet], format)
    skipped = f", of which {result.already_labelled:,} were labelled already" if result.already_labelled else ""
    summary = [
        f"{output}: {plural(result.selected, 'row')} from a pool of {result.pool_rows:,}{skipped}.",
        f"Next: fill in the column {quoted_list(result.label_columns)}, and add the file to your training data.",
    ]
    return Output(result, summary)
