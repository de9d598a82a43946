"""The two ways in which work ends early without a bug being to blame."""


class InputError(ValueError):
    """A mistake that the user can mend. The message names the cause and the remedy."""


class Cancelled(Exception):
    """Raised inside long work once its `Progress` has been cancelled."""
