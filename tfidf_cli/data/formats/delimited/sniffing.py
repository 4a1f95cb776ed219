"""Guessing a file's dialect, by reading its start with each delimiter and keeping the most regular result."""

from __future__ import annotations

from tfidf_cli.data.columns.names import count_usual_names
from tfidf_cli.data.formats.delimited.dialect import DELIMITER_NAMES, Dialect, Sample
from tfidf_cli.data.formats.delimited.quoting import choose_quoting
from tfidf_cli.data.stream import Stream, decode_utf8
from tfidf_cli.data.table import DOCUMENT_TOO_LONG, MAX_DOCUMENT_BYTES, is_blank
from tfidf_cli.errors import DataError
from tfidf_cli.frozen import frozen
from tfidf_cli.phrases import quoted_list
from tfidf_cli.settings.schema import DataSettings

NO_DELIMITER = "\x1f"  # no text holds it, so a file of one column keeps its unquoted commas


@frozen
class Sniffer:
    stream: Stream
    settings: DataSettings
    text: str  # the start of the stream
    ends_mid_row: bool

    @classmethod
    def of(cls, stream: Stream, settings: DataSettings) -> Sniffer:
        while b"\n" not in stream.head and b"\r" not in stream.head and stream.extend_head():
            if len(stream.head) > MAX_DOCUMENT_BYTES:
                raise DataError(f"{stream.name}, line 1: {DOCUMENT_TOO_LONG}.")
        text = decode_utf8(stream.head, stream.name, complete=False)
        ends_at_row_end = text.endswith("\n") and text.count('"') % 2 == 0
        return cls(stream, settings, text, ends_mid_row=not stream.head_is_all and not ends_at_row_end)

    def as_table(self, usual_delimiter: str | None = None) -> Sample | None:
        """The start of the stream as a table of several columns, or None if it is not one."""
        samples = self._try_delimiters(usual_delimiter)
        tables = [sample for sample in samples if sample.is_table]
        if not tables or (self._starts_with_one_column_name() and not any(s.has_usual_header for s in samples)):
            return None
        best = max(tables, key=_plausibility)
        self._refuse_if_ambiguous(best, tables)
        if with_spaces := self._with_spaces_before_quotes(best):
            return with_spaces
        return self._choose_quoting(
            [sample for sample in samples if sample.dialect.delimiter == best.dialect.delimiter]
        )

    def as_one_column(self) -> Sample:
        return self._choose_quoting(self._try_quoting(self.settings.delimiter or NO_DELIMITER))

    def _try_delimiters(self, usual_delimiter: str | None) -> list[Sample]:
        if self.settings.delimiter:
            return self._try_quoting(self.settings.delimiter)
        present = [delimiter for delimiter in DELIMITER_NAMES if delimiter in self.text]
        samples = []
        for delimiter in sorted(present, key=lambda delimiter: delimiter != usual_delimiter):
            tried = self._try_quoting(delimiter)
            samples += tried
            if tried[0].has_usual_header and tried[0].is_regular:  # nothing can beat it
                break
        return samples

    def _try_quoting(self, delimiter: str) -> list[Sample]:
        """A sample for each way of quoting that is possible, with CSV's first."""
        if self.settings.quoting:
            possible = [self.settings.quoting == "csv"]
        else:
            possible = [True, False] if '"' in self.text else [True]
        return [Sample.parse(self.text, Dialect(delimiter, quoted), self.ends_mid_row) for quoted in possible]

    def _choose_quoting(self, samples: list[Sample]) -> Sample:
        if self.settings.quoting:
            return samples[0]
        return choose_quoting(self.stream, with_quoting=samples[0], without_quoting=samples[-1])

    def _starts_with_one_column_name(self) -> bool:
        rows = Dialect("\t", quoted=True).reader(self.text)
        first_row = next((row for row in rows if not is_blank(row)), [])
        return len(first_row) == 1 and count_usual_names(first_row) > 0

    def _refuse_if_ambiguous(self, best: Sample, tables: list[Sample]) -> None:
        if best.has_usual_header:
            return
        regular = {sample.dialect.delimiter for sample in tables if sample.is_regular}
        if len(regular - {self.settings.label_separator}) > 1 and "\t" not in regular:
            raise DataError(
                f"{self.stream.name}: every row splits evenly at each of {quoted_list(sorted(regular))}. "
                "Pass --delimiter."
            )

    def _with_spaces_before_quotes(self, best: Sample) -> Sample | None:
        """The sample of a file that is written like `"some text", "label"`, if this is one."""
        delimiter = best.dialect.delimiter
        if delimiter == "\t" or self.settings.quoting == "none":
            return None
        if not any(cell.startswith(' "') for row in best.rows for cell in row[1:]):
            return None
        sample = Sample.parse(self.text, Dialect(delimiter, quoted=True, skip_initial_space=True), self.ends_mid_row)
        last_row_has_the_space = all(cell == "" or cell.startswith(" ") for cell in best.rows[-1][1:2])
        return sample if sample.is_regular and last_row_has_the_space else None


def _plausibility(sample: Sample) -> tuple[bool, float, bool]:
    """Tabs win a tie, since prose seldom holds them."""
    return sample.has_usual_header, sample.regular_share, sample.dialect.delimiter == "\t"
