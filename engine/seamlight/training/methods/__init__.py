"""The training methods. They see only tensors."""
