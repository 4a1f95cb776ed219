from typing import Annotated

import typer

from tfidf_cli.cli import console
from tfidf_cli.cli.command import Context, Output, command
from tfidf_cli.report.text import one_line


@command(examples=["tfidf inspect model.npz", "tfidf inspect model.npz --terms"], gates=True)
def inspect(
    context: Context,
    *,
    artifact: Annotated[str, typer.Argument(metavar="ARTIFACT", help="A vectorizer, features file or model.")],
    terms: Annotated[
        bool, typer.Option("--terms", help="Print each column's term and idf instead, with a tab between.")
    ] = False,
) -> Output:
    """Check an artifact and show what it holds."""
    from tfidf_cli.report import summaries
    from tfidf_cli.workflows.inspect import inspect

    result = inspect(artifact, with_terms=terms)
    if result.terms is None or context.as_json:
        return Output(result, summaries.inspection(result))
    lines = [one_line(entry.term).replace("\t", r"\t") + f"\t{entry.idf!r}\n" for entry in result.terms]
    with console.standard_output() as stream:
        stream.write("".join(lines).encode())
    return Output(result, [])
