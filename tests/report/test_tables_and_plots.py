import statistics
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import DATA_SECTION, TEST, TRAIN, news, read_csv, write_config_file, write_csv
from markdown_it import MarkdownIt

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = "=a|b *c* _d_ <i> & 5% $x$ #1 {y} \\z [l](u) `q` ~e^"


def test_figures_are_means_over_seeds_and_folds(tfidf):
    write_config_file(DATA_SECTION + "sweep: {vectorizer.max_features: [5, 9000], classifier.seed: [0, 1]}")
    flags = "--cv", 3, "--table", "t.csv", "--table", "t.md", "--metric", "test_accuracy", "--metric", "train_rows"
    reports = tfidf("run", "config.yaml", *flags, "--json").json
    poor, good = read_csv("t.csv")
    accuracies = [fold["test_accuracy"] for report in reports[2:] for fold in report["folds"]]
    assert float(good["test_accuracy"]) == pytest.approx(statistics.mean(accuracies))
    assert float(good["test_accuracy_sd"]) == pytest.approx(statistics.stdev(accuracies))
    assert (good["runs"], good["train_rows"], good["tested_on"]) == ("6", "160", "3-fold cross-validation, 240 rows")
    assert (poor["accuracy_against_best"], good["accuracy_against_best"]) == ("worse", "best")
    assert f"**{statistics.mean(accuracies):.4f} ± {statistics.stdev(accuracies):.4f}**" in Path("t.md").read_text(
        "utf-8"
    )
    assert "160 a fold" in tfidf("run", "config.yaml", *flags).out  # which also replaces its own table


def test_marks_say_which_differences_mean_nothing(tfidf):
    write_csv("other.csv", *(column[:7] + ["rare"] * 5 for column in news(TEST)))
    configs = {
        "best": DATA_SECTION,
        "twin": DATA_SECTION,
        "poor": DATA_SECTION + "vectorizer: {max_features: 3}",
        "apart": f"data: {{train: {TRAIN}, test: other.csv}}",
    }
    tfidf("run", *(write_config_file(text, f"{name}.yaml") for name, text in configs.items()), "--table", "t.md")
    lines = Path("t.md").read_text("utf-8").splitlines()[2:6]
    assert [[mark for mark in ("**", "†", "‡") if mark in line] for line in lines] == [["**"], ["†"], [], ["‡"]]


def test_a_fold_without_a_class_says_nothing_of_it(tfidf):
    texts, labels = news()
    write_csv("data.csv", texts + [f"zebra quagga {word}" for word in ("one", "two", "six")], labels + ["rare"] * 3)
    write_config_file("data: {train: data.csv, cv: 5}\nclassifier: {C: 100}")
    done = tfidf(
        "run", "config.yaml", "--table", "t.csv", "--metric", "recall:rare", "--metric", "recall:rear", "--json"
    )
    (row,) = read_csv("t.csv")
    assert float(row["recall:rare"]) == done.json[0]["classes"]["rare"]["recall"] == 1
    assert row["recall:rear"] == ""
    assert "No config has a figure for 'recall:rear'" in done.err


def test_each_set_of_test_rows_has_its_own_best(tfidf):
    write_csv("other.csv", *(column[:40] for column in news(TEST)))
    write_config_file(DATA_SECTION + f"sweep: {{data.test: [other.csv, {TEST}], vectorizer.max_features: [3, 9000]}}")
    tfidf("run", "config.yaml", "--table", "t.csv")
    assert [row["accuracy_against_best"] for row in read_csv("t.csv")] == ["worse", "best"] * 2


def test_names_and_labels_stay_text(tfidf):
    texts, labels = news()
    write_csv("data.csv", texts, [AWKWARD if label == labels[0] else label for label in labels])
    write_config_file("data: {train: data.csv, holdout: 0.25}")
    tables = [part for kind in ("md", "tex", "csv") for part in ("--table", f"t.{kind}")]
    tfidf("run", "config.yaml", "--set", f"name={AWKWARD}", "--metric", f"recall:{AWKWARD}", *tables)
    cells = [token for token in MarkdownIt("js-default").parse(Path("t.md").read_text("utf-8")) if token.children]
    assert [[(part.type, part.content) for part in cell.children] for cell in cells[2:4]] == [
        [("text", f"recall:{AWKWARD}")],
        [("text", AWKWARD)],
    ]
    assert (
        r"=a\textbar{}b {*}c{*} \_d\_ \textless{}i\textgreater{} \& 5\% \$x\$ \#1 \{y\} \textbackslash{}z {[}l{]}(u)"
        in Path("t.tex").read_text()
    )
    assert read_csv("t.csv")[0]["config"] == f"'{AWKWARD}"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--table", "t.txt"], "must end in .md, .tex or .csv"),
        (["--table", "t.md", "--metric", "macro"], "Did you mean 'macro_f1'"),
        (["--metric", "macro_f1"], "Add --table"),
        (["--table", "mine.csv"], "would replace a file of another kind"),
        (["--plots", "mine.csv"], "cannot be written"),
    ],
)
def test_bad_requests_are_refused(tfidf, flags, message):
    before = Path(write_csv("mine.csv", *news())).read_bytes()
    assert message in tfidf("run", write_config_file(DATA_SECTION), *flags, status=2).err
    assert Path("mine.csv").read_bytes() == before


def test_plots_are_svg_files_that_match_the_page(tfidf):
    texts, labels = news()
    write_csv("data.csv", texts, ["</text><a>\x01&" if label == labels[0] else label for label in labels])
    write_config_file("data: {train: data.csv, cv: 2}")
    tfidf("run", "config.yaml", "--learning-curve", "--plots", "figures", "--html", "page.html")
    paths = sorted(Path("figures").iterdir())
    assert [path.stem for path in paths] == [
        f"config-{chart}" for chart in ("calibration", "confusion", "coverage", "learning-curve")
    ]
    for path in paths:
        assert ElementTree.parse(path).getroot().tag == f"{SVG}svg"
        assert path.read_text("utf-8") in Path("page.html").read_text("utf-8")
    assert r"</text><a>\x01&" in [text.text for text in ElementTree.parse(paths[1]).iter(f"{SVG}text")]


def test_evaluate_saves_plots_too(tfidf, model):
    tfidf("evaluate", TEST, "-m", model, "--min-confidence", 0.5, "--plots", "figures/")
    assert sorted(path.name for path in Path("figures").iterdir()) == [
        "calibration.svg",
        "confusion.svg",
        "coverage.svg",
    ]
    assert "The cut-off in use" in Path("figures/coverage.svg").read_text("utf-8")


def test_a_page_of_several_configs_opens_with_their_comparison(tfidf):
    tfidf("run", write_config_file(DATA_SECTION + "sweep: {classifier.C: [1, 10]}"), "--html", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert page.index("<h1>") == page.index("<h1>Comparison") < page.index("<h1>config,C=10")
