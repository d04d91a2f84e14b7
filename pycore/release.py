"""Which release this is, and where it runs."""

import sys
from typing import Literal

VERSION = "0.1.0"
IN_BROWSER = sys.platform.startswith("emscripten")
# For values that mostly differ. NumPy's default sort needs SIMD, and without it is several times
# slower than the stable one.
QUICKEST_SORT: Literal["stable"] | None = "stable" if IN_BROWSER else None
