"""Splits, metrics, calibration and thresholds, for text and tables alike."""
