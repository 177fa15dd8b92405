"""What every layer shares: progress, storage, array types and log-odds."""
