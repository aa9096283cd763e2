"""The time, in one place so that pictures of the UI can fix it. Call it as `clock.now()`."""

import time

UNITS = ((86400, "d"), (3600, "h"), (60, "min"))


def now() -> float:
    return time.time()


def ago(moment: float) -> str:
    seconds = now() - moment
    return next((f"{seconds // size:.0f} {unit} ago" for size, unit in UNITS if seconds >= size), "just now")


def time_of_day(moment: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(moment))
