"""What a diff touches, and what that can affect."""
