"""Estimators: each turns counts into the one back-off model."""
