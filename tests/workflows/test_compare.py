import pytest
from helpers import write_csv


def test_compare_gates_on_drops_and_vanished_labels(tfidf, hard_topics):
    texts, labels = hard_topics
    write_csv("more.csv", [*texts[:4000], "rare words"], [*labels[:4000], "rare"])
    tfidf("train", "more.csv", "-o", "current.npz")
    tfidf("train", "train.csv", "-o", "lost.npz")
    tfidf("train", "more.csv", "--max-features", 5, "-o", "weak.npz")

    def compare(model, *flags, status):
        return tfidf("compare", "test.csv", "--model", "current.npz", "--model", model, *flags, status=status)

    weak = compare("weak.npz", "--json", status=0).json["models"]
    assert (weak[1]["verdict"], len(weak[1]["changed_classes"])) == ("worse", 3)
    assert weak[1]["difference"] == pytest.approx(weak[1]["accuracy"] - weak[0]["accuracy"])
    assert "accuracy went from" in compare("weak.npz", "--max-drop", "accuracy=0.01", status=1).err
    assert "log_loss went from" in compare("weak.npz", "--max-drop", "log_loss=0.01", status=1).err
    assert "vanished: 'rare'" in compare("lost.npz", "--max-drop", "accuracy=0.01", status=1).err
    assert "within sampling error" in compare("current.npz", "--max-drop", "accuracy=0", status=0).out
