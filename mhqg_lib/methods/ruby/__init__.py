"""RUBY: sub-questions along a planned route, composed by a decoder that weighs its input block by block."""

from mhqg_lib.methods.ruby.method import Ruby

__all__ = ["Ruby"]
