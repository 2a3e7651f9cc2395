"""Code generated from the records, and its evaluation at points and at high precision."""
