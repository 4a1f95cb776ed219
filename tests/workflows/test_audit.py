from helpers import news, read_csv, topics, write_csv


def test_audit_finds_repeats_conflicts_and_leaks(tfidf):
    texts, labels = news()
    long = "one two three four five six seven eight nine ten eleven twelve"
    other = next(label for label in labels if label != labels[1])
    write_csv(
        "t.csv",
        [*texts, texts[0].upper(), texts[1], "", "no label", long],
        [*labels, labels[0], other, other, "", other],
    )
    write_csv("test.csv", [texts[5], long.replace("two", "too"), "something else altogether"], [other] * 3)
    report = tfidf("audit", "t.csv", "--test", "test.csv", "--findings", "f.csv", "--json").json
    assert (report["rows"], report["duplicate_rows"], report["test_overlap"]) == (245, 2, 2 / 3)
    assert [(row["finding"], row["row"], row["same_as_training_row"]) for row in read_csv("f.csv")] == [
        ("empty_rows", "243", ""),
        ("unlabelled_rows", "244", ""),
        ("duplicate_rows", "241", "1"),
        ("duplicate_rows", "242", "2"),
        ("conflicting_rows", "2", "2"),
        ("conflicting_rows", "242", "2"),
        ("test_duplicates", "1", "6"),
        ("test_near_duplicates", "2", "245"),
    ]
    assert "Most likely mislabelled" in tfidf("audit", "t.csv", "--fail-over", "conflicting_rows=0", status=1).out


def test_audit_ranks_flipped_labels_first(tfidf):
    texts, labels = topics(2000, signal=0.3)
    labels = [
        "c0" if label != "c0" and at % 20 == 0 else "c1" if at % 20 == 0 else label for at, label in enumerate(labels)
    ]
    tfidf("audit", write_csv("t.csv", texts, labels), "-o", "review.csv", "--top", 100)
    rows = read_csv("review.csv")
    assert sum((int(row["row"]) - 1) % 20 == 0 for row in rows) >= 80
    assert all(row["text"] == texts[int(row["row"]) - 1] for row in rows)


def test_audit_ranks_a_label_mistyped_once_first(tfidf):
    texts, labels = news()
    write_csv("t.csv", [*texts, "Striker scores in the cup final"], [*labels, "Sprots"])
    first = tfidf("audit", "t.csv", "--json").json["suspects"][0]
    assert (first["row"], first["suggested"]) == (241, "Sports")
