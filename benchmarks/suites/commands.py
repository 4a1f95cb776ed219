"""Every command on inputs of many shapes, through the shell and through Python."""

from benchmarks.corpora import WORK
from benchmarks.timing import measure, python, scikit_learn, table, tfidf

INPUTS = {
    "demo": "tiny",
    "ag_news": "usual",
    670_000: "ten times, generated",
    "banking77": "77 classes",
    "imdb": "long texts",
    "ili": "Devanagari",
    "thai": "Thai",
}
OURS = {name: WORK / f"{name}.npz" for name in ("vectorizer", "features", "model")}
THEIRS = {name: WORK / f"their-{name}.npz" for name in OURS}


def stages(train, test):
    """For each stage: our flags, the same from Python, and the peer's arguments."""
    vectorizer, features, model = map(str, OURS.values())
    train, test = str(train), str(test)
    yield (
        "fit-vectorizer",
        [train, "-o", vectorizer],
        f"fit_vectorizer({train!r}).save({vectorizer!r})",
        [train, THEIRS["vectorizer"]],
    )
    yield (
        "transform",
        [test, "--vectorizer", vectorizer, "-o", features],
        f"transform({test!r}, vectorizer={vectorizer!r}).save({features!r})",
        [test, THEIRS["vectorizer"], THEIRS["features"]],
    )
    yield "train", [train, "-C", 1, "-o", model], f"train({train!r}, C=1).save({model!r})", [train, THEIRS["model"]]
    for name in ("evaluate", "predict"):
        yield name, [test, "--model", model], f"{name}({test!r}, model={model!r})", [test, THEIRS["model"]]


def other_commands(train, test):
    model, plain = OURS["model"], WORK / "plain.npz"
    measure(tfidf("train", train, "--token-pattern", r"(?u)\b\w\w+\b", "-C", 1, "-o", plain), runs=1)
    return {
        "inspect": ["inspect", model],
        "explain": ["explain", "--model", model],
        "explain --text": ["explain", "--model", model, "--text", "Oil prices climb as my card is lost"],
        "evaluate --html": ["evaluate", test, "--model", model, "--html", WORK / "report.html"],
        "compare": ["compare", test, "--model", model, "--model", plain],
        "audit --test": ["audit", train, "--test", test, "-o", WORK / "review.csv"],
        "export": ["export", plain, "--to", "sklearn", "-o", WORK / "pipeline.joblib"],
    }


def run(corpora):
    main_rows, other_rows = [], []
    for name, shape in INPUTS.items():
        train, test, title = corpora.train(name), corpora.test(name), f"{name} ({shape})"
        ratios = {}
        for stage, flags, code, their_arguments in stages(train, test):
            shell = measure(tfidf(stage, *flags), patience=1)
            library = measure(python(f"import tfidf_cli; tfidf_cli.{code}"), patience=1)
            theirs = scikit_learn(stage, *their_arguments, runs=1)
            ratios[stage] = f"{shell.seconds:.2f} s: {shell.against(theirs)}, {library.against(theirs)}"
        main_rows.append([title, *ratios.values()])
        others = other_commands(train, test)
        other_rows.append([title, *(f"{measure(tfidf(*flags), runs=1).seconds:.2f}" for flags in others.values())])
    heading = "The stages with `-C 1`: time in the shell, then the lead over scikit-learn in the shell and in Python"
    yield table(heading, ["Input", *(f"`{stage}`" for stage in ratios)], main_rows)
    yield table("The other commands, in seconds", ["Input", *(f"`{name}`" for name in others)], other_rows)
