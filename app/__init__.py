"""Cut the moving subject out of a video.

The names in `__init__.pyi` load on first use, so that `c2f --help` waits for no library.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
