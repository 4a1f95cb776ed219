"""Choosing by held-out rows: splits, held-out scores, calibrated training and tuning."""
