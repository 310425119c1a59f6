"""What a file holds: pixels, the camera's metadata, and bursts."""
