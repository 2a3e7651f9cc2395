"""Steps, claims and their verdicts. It knows no paper and no renderer."""
