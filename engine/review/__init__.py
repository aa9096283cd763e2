"""What agents changed, for the owner to review, and the notes that the owner sends back."""
