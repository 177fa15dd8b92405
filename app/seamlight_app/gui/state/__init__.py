"""What the window shows, and the threads that fetch it. Views subscribe to these."""
