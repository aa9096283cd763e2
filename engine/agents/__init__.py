"""What the engine knows of coding agents: their clients, tool calls, transcripts and conversations."""
