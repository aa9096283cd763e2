"""Sessions: their timelines, and what each is told when it starts."""
