"""A copy of MadBridge as `make install` leaves it."""

from directories import run
from generation import BUILD, ROOT


def install(folder):
    """Returns the prefix."""
    run(["make", f"BUILD={BUILD.relative_to(ROOT)}", "install", f"DESTDIR={folder}", "PREFIX=/it's $(here)"], ROOT)
    return folder / "it's $(here)"
