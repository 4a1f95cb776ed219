"""A model's probabilities and answers for a batch of rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfidf_cli.data.labels import Labels
from tfidf_cli.frozen import frozen
from tfidf_cli.runtime.array_types import Array, Floats, Longs, Mask
from tfidf_cli.runtime.arrays.lists import IntLists
from tfidf_cli.runtime.arrays.strings import Strings
from tfidf_cli.scoring.class_table import ClassTable

SMALLEST_PROBABILITY = np.float32(1e-15)  # in a log loss


def negative_log(probabilities: Array) -> Array:
    return -np.log(np.maximum(probabilities, SMALLEST_PROBABILITY))


@frozen
class Reasons:
    """The words and phrases that most raised each row's score, row after row and strongest first."""

    texts: Strings
    contributions: Floats
    offsets: Longs


@frozen
class Predictions:
    classes: list[str]
    probabilities: ClassTable
    best: Longs  # each row's best guess
    no_known_terms: Mask
    label_sets: IntLists | None = None  # the answers of a multi-label model
    abstained: Mask | None = None  # None unless the model may abstain
    abstain_label: str = ""
    reasons: Reasons | None = None

    def __len__(self) -> int:
        return len(self.best)

    @property
    def confidence(self) -> Floats:
        """The probability of each best guess."""
        return self.probabilities.at(self.best)

    @property
    def answers(self) -> Labels:
        """Where the model abstains, the answer is the abstain label."""
        if self.label_sets is not None:
            return Labels(self.classes, self.label_sets, given_as_lists=True)
        if self.abstained is None:
            return Labels(self.classes, IntLists.singletons(self.best))
        names = list(dict.fromkeys([*self.classes, self.abstain_label]))
        return Labels(names, IntLists.singletons(np.where(self.abstained, names.index(self.abstain_label), self.best)))

    def answer_names(self, classes: Sequence[object] = ()) -> list[Any]:
        """A label for each row or, from a multi-label model, a list of them. `classes` stand in for the names."""
        names: Sequence[object] = classes or self.classes
        if self.label_sets is not None:
            return [[names[position] for position in row] for row in self.label_sets.tolist()]
        if self.abstained is None:
            return [names[position] for position in self.best.tolist()]
        is_class = self.abstain_label in self.classes
        abstention = names[self.classes.index(self.abstain_label)] if is_class else self.abstain_label
        rows = zip(self.best.tolist(), self.abstained.tolist(), strict=True)
        return [abstention if abstained else names[position] for position, abstained in rows]

    def are_correct(self, truth: Labels) -> Mask:
        """Whether each answer is exactly the true label, or set of labels."""
        answers = self.answers
        names = list(dict.fromkeys([*answers.names, *truth.names]))
        return answers.ids.set_hashes() == truth.positions_in(names).set_hashes()

    def widened_to(self, classes: list[str]) -> Predictions:
        """The same predictions over more classes."""
        position_of = {name: position for position, name in enumerate(classes)}
        positions = np.array([position_of[name] for name in self.classes])
        probabilities = self.probabilities.widened(positions, len(classes))
        label_sets = None if self.label_sets is None else self.label_sets.renumbered(positions)
        return replace(
            self, classes=classes, probabilities=probabilities, best=positions[self.best], label_sets=label_sets
        )
