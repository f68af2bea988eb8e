"""How a flag or the option of a pass is turned on and off."""

BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
