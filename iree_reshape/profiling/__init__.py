"""Where the time of a call goes: `--profile` and `Model.profile`."""
