"""Users' data files, and the file of coefficients."""
