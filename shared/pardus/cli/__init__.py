"""The commands. Modules here import heavy libraries inside the command that needs them."""
