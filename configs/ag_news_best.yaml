# What `tfidf tune` chose by cross-validation on 66,913 of the training rows.
data:
  train: hf:fancyzhx/ag_news:train
  test: hf:fancyzhx/ag_news:test
vectorizer:
  blocks:
    - ngram_range: [1, 3]
      tokens: all
      tf: log
      min_df: 2
    - analyzer: char_wb
      ngram_range: [2, 5]
      tf: log
      min_df: 2
classifier:
  classifier: svm
  C: 1.5
  tol: 0.05
  alpha: 0.25
  term_weights: nb
  calibrate: true
