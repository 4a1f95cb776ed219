# A row of the published AG News table. The expected figures are scikit-learn's, on the full data set.
data:
  train: hf:fancyzhx/ag_news:train
  test: hf:fancyzhx/ag_news:test
vectorizer:
  ngram_range: [1, 3]
  min_df: 10
  max_df: 0.95
classifier:
  classifier: logistic
  C: 1
expect:
  train_rows: 120000
  test_rows: 7600
  vocabulary: 101284
  train_accuracy: 0.951
  test_accuracy: 0.920
  tolerance: 0.003
