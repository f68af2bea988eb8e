"""Random valid programs, with arguments that they accept, and what every pass must do to them."""
