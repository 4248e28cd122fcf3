"""The error that means "the input is wrong", as opposed to "the program is wrong"."""


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause and holds no password."""
