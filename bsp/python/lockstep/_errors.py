class Error(Exception):
    """The program's verdict on its input: the job fails with this text, and is not tried again.

    Any other exception is a fault. The job is tried again, and in the end fails with the traceback.
    """


class Stopped(BaseException):
    """The attempt is over. Like KeyboardInterrupt, it passes `except Exception` and runs `finally` blocks."""
