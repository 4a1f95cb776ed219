"""What a model says of a batch of rows."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tfidf_cli.arrays.lists import Lists
from tfidf_cli.corpus.labels import Labels
from tfidf_cli.native import Flags, FloatGrid, Floats, Longs


@dataclass(frozen=True)
class Predictions:
    classes: list[str]
    probabilities: FloatGrid  # (row, class)
    best: Longs  # each row's best guess
    unknown: Flags  # rows with no known term
    chosen: Lists | None = None  # the answers of a multi-label model
    abstained: Flags | None = None  # None unless the model may abstain
    abstain_label: str = ""

    def __len__(self) -> int:
        return len(self.best)

    @property
    def confidence(self) -> Floats:
        return self.probabilities[np.arange(len(self)), self.best]

    @property
    def answers(self) -> Labels:
        """An abstention is answered by its label."""
        if self.chosen is not None:
            return Labels(self.classes, self.chosen, listed=True)
        if self.abstained is None:
            return Labels(self.classes, Lists.singletons(self.best))
        names = list(dict.fromkeys([*self.classes, self.abstain_label]))
        return Labels(names, Lists.singletons(np.where(self.abstained, names.index(self.abstain_label), self.best)))

    def are_right(self, truth: Labels) -> Flags:
        """Whether each answer is exactly the true label, or set of labels."""
        answers = self.answers
        names = list(dict.fromkeys([*answers.names, *truth.names]))
        return answers.ids.set_hashes() == truth.among(names).set_hashes()

    def over(self, classes: list[str]) -> Predictions:
        """The same predictions over more classes, to which they give no probability."""
        places = np.array([classes.index(name) for name in self.classes])
        probabilities = np.zeros((len(self), len(classes)), np.float32)
        probabilities[:, places] = self.probabilities
        chosen = None if self.chosen is None else self.chosen.renumbered(places)
        return replace(self, classes=classes, probabilities=probabilities, best=places[self.best], chosen=chosen)

    def top(self, count: int) -> Longs:
        """(row, rank): the most probable classes."""
        return np.argsort(-self.probabilities, axis=1, kind="stable")[:, :count]
