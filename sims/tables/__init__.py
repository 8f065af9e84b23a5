"""The one reader and writer of users' tables."""

import lazy_loader

# The options load without Arrow, so that a command can list them and still start at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
