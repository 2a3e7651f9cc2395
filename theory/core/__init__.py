"""What a result is made of: quantities, parameters, records and their status."""
