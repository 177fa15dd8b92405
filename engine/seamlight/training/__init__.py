"""From a recipe and faces to a model file."""
