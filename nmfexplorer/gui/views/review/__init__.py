"""The Review view: accepting and rejecting keywords from the keyboard."""
