"""Derivations of the records of `theory/batch`, module for module."""
