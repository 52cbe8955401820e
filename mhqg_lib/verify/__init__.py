"""Checks on a question from any source, and the choice among candidates. `docs/checks.md` is the manual."""

HUB_READER = "google/flan-t5-base"
