"""From a user's file to a verified module, or to an error that names the cause."""
