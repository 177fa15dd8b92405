"""Losses and the trainer. Tensors only."""
