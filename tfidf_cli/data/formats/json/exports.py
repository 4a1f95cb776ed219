"""One adapter for each annotation tool, which turns its records into plain ones.

An adapter drops no text. One that was skipped or rejected gets no label, so training leaves it out and `predict`
still answers it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable

from tfidf_cli.data.columns.names import PRODIGY_ANSWERS, TEXT_NAMES
from tfidf_cli.data.formats.json.layouts import Record
from tfidf_cli.data.labels.literals import label_studio_choices
from tfidf_cli.frozen import frozen
from tfidf_cli.json_form import Json

EXAMPLE_KEYS = ("patterns", "examples", "utterances", "samples", "phrases", "questions")


@frozen
class Adapted:
    records: list[Record]
    description: str
    label_key: str | None = None  # if the export says where its labels are


Adapter = Callable[[list[Record]], Adapted]


def adapter_for(first_records: list[Record]) -> Adapter | None:
    if first_records:
        for is_from_tool, adapter in ADAPTERS:
            if all(map(is_from_tool, first_records)):
                return adapter
    return None


def _is_from_prodigy(record: Record) -> bool:
    return record.get("answer") in PRODIGY_ANSWERS and "text" in record


def _from_prodigy(records: list[Record]) -> Adapted:
    """A task has either the chosen options, in `accept`, or one `label` that was accepted or rejected."""
    if any("accept" in record for record in records):
        labels = [record.get("accept") if record.get("answer") == "accept" else None for record in records]
        if all(len(chosen) <= 1 for chosen in labels if isinstance(chosen, list)):
            labels = [chosen or None for chosen in labels]  # where one option is to be chosen, none is a slip
        description = "a Prodigy export; only accepted choices are labels"
    elif any("cats" in record for record in records):
        labels = [record.get("cats") if record.get("answer") == "accept" else None for record in records]
        description = "a Prodigy export; only accepted labels count"
    elif len({str(record.get("label")) for record in records}) == 1:
        labels = [None if record.get("answer") == "ignore" else record.get("answer") for record in records]
        description = "a Prodigy export of one label; accept and reject are the classes"
    else:
        labels = _accepted_labels(records)
        description = "a Prodigy export; only accepted labels count"
    return Adapted(
        [record | {"label": label} for record, label in zip(records, labels, strict=True)], description, "label"
    )


def _accepted_labels(tasks: list[Record]) -> list[Json]:
    """A text has a task for each label. The first that was accepted gets all of the text's accepted labels."""
    labels: list[Json] = [None] * len(tasks)
    first_task_of_text: dict[str, int] = {}
    for position, task in enumerate(tasks):
        if task.get("answer") == "accept":
            first = first_task_of_text.setdefault(str(task.get("text")), position)
            labels[first] = [*(labels[first] or ()), task.get("label")]
    return labels


def _is_from_label_studio(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(_annotations(record), list)


def _annotations(task: Record) -> Json:
    return task.get("annotations", task.get("completions"))  # the second is the name before version 1.0


def _from_label_studio(tasks: list[Record]) -> Adapted:
    """A task has its `data`, and annotations whose `result` has a value for each question, named by `from_name`."""
    answers = list(map(_agreed_answers, tasks))
    questions = list(dict.fromkeys(question for own in answers for question in own))
    records: list[Record] = [
        {"id": task.get("id"), **task["data"], **{question: own.get(question) for question in questions}}
        for task, own in zip(tasks, answers, strict=True)
    ]
    description = "a Label Studio export; cancelled annotations and tied votes give no label"
    return Adapted(records, description, questions[0] if len(questions) == 1 else None)


def _agreed_answers(task: Record) -> dict[str, list[str]]:
    """For each question, the labels of the ground truth, or else those that most annotations chose."""
    annotations = [own for own in _annotations(task) or () if not own.get("was_cancelled")]
    votes: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for annotation in [own for own in annotations if own.get("ground_truth")] or annotations:
        for region in annotation.get("result") or ():
            if labels := label_studio_choices(region.get("value") or {}):
                votes[region.get("from_name", "label")][tuple(sorted(labels))] += 1
    answers = {}
    for question, counts in votes.items():
        (winner, most), *others = counts.most_common(2)
        if not others or others[0][1] < most:
            answers[question] = list(winner)
    return answers


def _is_from_doccano(record: Record) -> bool:
    return "Comments" in record and isinstance(record.get("label"), list)


def _from_doccano(records: list[Record]) -> Adapted:
    """A text that nobody has reached has the label [], which means "none" only where texts can have several."""
    if any(len(record["label"]) > 1 for record in records):
        return Adapted(records, "a doccano export", "label")
    return Adapted([record | {"label": record["label"] or None} for record in records], "a doccano export", "label")


def _examples_key(record: Record) -> str | None:
    """Where a record that is one intent keeps its texts."""
    has_own_text = any(isinstance(record.get(key), str) for key in TEXT_NAMES if key != "description")
    return None if has_own_text else next((key for key in EXAMPLE_KEYS if isinstance(record.get(key), list)), None)


def _from_intents(intents: list[Record]) -> Adapted:
    """As chatbots keep them: {"tag": "billing", "patterns": ["...", "..."], "responses": [...]}."""
    records: list[Record] = []
    for intent in intents:
        names = {key: value for key, value in intent.items() if isinstance(value, str)}
        for example in intent.get(_examples_key(intent) or "", ()):
            records.append({**names, "text": example.get("text") if isinstance(example, dict) else example})
    label_key = next((key for key in ("tag", "intent", "label", "name") if key in intents[0]), None)
    return Adapted(records, "a list of intents; each example is a row", label_key)


ADAPTERS: list[tuple[Callable[[Record], object], Adapter]] = [
    (_is_from_prodigy, _from_prodigy),
    (_is_from_label_studio, _from_label_studio),
    (_is_from_doccano, _from_doccano),
    (_examples_key, _from_intents),
]
