"""What a frame shows: nothing, a person, a vehicle, or which animal and side."""
