"""One build: iree-compile in steps, with the passes between them."""
