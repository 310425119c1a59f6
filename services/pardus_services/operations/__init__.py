"""Commands for looking after an installation, which reach its stores directly."""
