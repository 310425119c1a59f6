"""Count and identify individual animals in unlabeled camera-trap photos."""
