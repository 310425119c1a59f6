"""People's decisions and corrections, their history, and the questions put to them."""
