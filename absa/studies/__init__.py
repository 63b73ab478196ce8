"""Optuna studies. This is the only package that imports Optuna."""
