"""Plots, tables, cards and the report."""
