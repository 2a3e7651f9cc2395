"""Checked steps that lead to the records, and their rendering."""
