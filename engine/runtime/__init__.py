"""What a running engine holds: the index, memory, and the threads that keep them current."""
