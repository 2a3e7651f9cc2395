"""Figures as data, and their drawing and saving."""
