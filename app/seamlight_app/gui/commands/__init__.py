"""The table of actions, and what each does."""
