def test_gates(tfidf, hard_topics):
    tfidf("train", "train.csv", "-o", "m.npz", "--fail-over", "gap=0.001")
    common = ["evaluate", "test.csv", "--model", "m.npz"]
    result = tfidf(*common, "--json", "--fail-under", "accuracy=0.999", "--fail-over", "log_loss=0.01", status=1)
    assert (result.json["rows"], result.err.count("failed:")) == (5000, 2)
    tfidf(*common, "--fail-under", "coverage=1")
    tfidf(*common, "--fail-under", "accuracy=0.999", "--fail-under", "accuracy=0.1", status=1)
    assert "Did you mean 'recall:c0'" in tfidf(*common, "--fail-under", "recal:c0=0.5", status=2).err
