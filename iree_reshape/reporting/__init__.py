"""What a run did, as text, JSON and pictures."""
