# Raw counts of the same unigrams, for contrast with TF-IDF. No accuracy is published for it.
data:
  train: hf:fancyzhx/ag_news:train
  test: hf:fancyzhx/ag_news:test
vectorizer:
  min_df: 4
  max_df: 0.95
  tf: count
  idf: none
  norm: none
classifier:
  classifier: logistic
  C: 1
expect:
  train_rows: 120000
  test_rows: 7600
  vocabulary: 29350
