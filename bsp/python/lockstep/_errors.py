class Error(Exception):
    """A failure that trying again would not mend, such as bad input.

    A graph raises it with the engine's message. A program raises it to fail with this text, and is then not tried
    again. Any other exception in a program is a fault: the job is tried again, and in the end fails with the traceback.
    """


class Stopped(BaseException):
    """The attempt is over. Like KeyboardInterrupt, it passes `except Exception` and runs `finally` blocks."""
