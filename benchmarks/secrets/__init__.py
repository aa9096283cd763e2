"""How many secrets redaction catches, and how much else."""
