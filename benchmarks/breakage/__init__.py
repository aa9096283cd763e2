"""Seeded renames and deletions in real projects, with a type checker as the judge of what each one breaks."""
