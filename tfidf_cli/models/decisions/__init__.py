"""From scores to probabilities and answers: calibration, cut-offs and thresholds."""
