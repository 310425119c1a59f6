"""A coat's spots, by a Markov random field and active contours, as in the Diploglossus paper."""
