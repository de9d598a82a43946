"""The Qt window: a front end that shows a session and passes the user's actions to it."""
