import numpy as np
import scipy.sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import tfidf_cli


def test_blocks_are_side_by_side_and_can_read_their_own_columns():
    columns = {"title": ["red fox", "blue jay"], "body": ["quick one", "loud one"]}
    blocks = [{"column": "title"}, {"column": "body", "analyzer": "char_wb", "ngram_range": (2, 3)}]
    expected = scipy.sparse.hstack(
        [
            TfidfVectorizer().fit_transform(columns["title"]),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3)).fit_transform(columns["body"]),
        ]
    )
    ours = tfidf_cli.fit_vectorizer(texts=columns, blocks=blocks).transform(columns)
    np.testing.assert_allclose(ours.toarray(), expected.toarray(), 1e-5)
