"""Looking after stored data: backup, restore, moving a result to a server, and retention."""
