"""Formats that are not read, and how to convert each."""

from __future__ import annotations

import re
import shlex

from tfidf_cli.errors import DataError

SNIFFED_BYTES = 20_000
SAVE_AS_CSV = "Save it as CSV or Parquet with the program that wrote it."

ARFF_TO_CSV = (
    "import csv, sys; rows = (line for line in sys.stdin if line.strip() and line[0] not in '@%'); "
    "csv.writer(sys.stdout).writerows(csv.reader(rows, quotechar=chr(39), escapechar=chr(92)))"
)
RASA_TO_CSV = (
    "import csv, sys; from ruamel.yaml import YAML; intents = YAML().load(sys.stdin)['nlu']; "
    "csv.writer(sys.stdout).writerows((line[2:], item['intent']) for item in intents if 'intent' in item "
    "for line in item['examples'].splitlines())"
)

UNSUPPORTED = {  # by name: a pattern for the start of the file, and the remedy
    "an SQLite database": (
        rb"SQLite format 3\0",
        "Export a table: sqlite3 -header -csv {file} 'SELECT * FROM table_name' > data.csv",
    ),
    "a Weka ARFF file": (
        rb"(?i)(%[^\n]*\n|\s)*@relation\s",
        f'Convert it: python -c "{ARFF_TO_CSV}" < {{file}} > data.csv',
    ),
    "Rasa training data": (
        rb"((#|version:|---|\r)[^\n]*\n|\n)*nlu:",
        f'Convert it: python -c "{RASA_TO_CSV}" < {{file}} > data.csv',
    ),
    "a web page": (rb"(?i)\s*<!doctype html", "Give the address of the data itself. End that of a folder with /."),
    "XML": (rb"\s*<\?xml ", "Convert it to CSV, as with pandas.read_xml(...).to_csv(...)."),
    "a Python pickle": (rb"\x80[\x02-\x05]", "If you trust it, load it in Python and save it as Parquet."),
    "a PDF": (rb"%PDF-\d", "Extract its text first, as with pdftotext."),
    "an archive other than zip or tar": (rb"7z\xbc\xaf|Rar!\x1a", "Unpack it, and give the folder."),
    "an Avro file": (rb"Obj\x01", SAVE_AS_CSV),
    "an ORC file": (rb"ORC[\x00-\x1f].{0,64}\x00", SAVE_AS_CSV),
    "an HDF5 file": (rb"\x89HDF\r\n", SAVE_AS_CSV),
    "a NumPy array": (rb"\x93NUMPY", SAVE_AS_CSV),
    "an SPSS file": (rb"\$FL[23]@", SAVE_AS_CSV),
    "a Stata file": (rb"<stata_dta>", SAVE_AS_CSV),
    "an R data file": (rb"(RDX\d\n)?X\n\0\0\0", SAVE_AS_CSV),
}


def refuse_if_unsupported(start: bytes, name: str) -> None:
    for kind, (pattern, remedy) in UNSUPPORTED.items():
        if re.match(pattern, start[:SNIFFED_BYTES]):
            raise DataError(f"{name} is {kind}, which tfidf does not read. {remedy.format(file=shlex.quote(name))}")
