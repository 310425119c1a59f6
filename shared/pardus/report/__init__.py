"""report.html: one file that works offline and can be sent on."""
