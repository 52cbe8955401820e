"""Typed parameters, experiments, the stage store and the notebook runner."""
