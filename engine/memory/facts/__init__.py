"""Facts and decisions that are picked out of messages."""
