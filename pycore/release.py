"""Which release this is, and where it runs."""

import sys

VERSION = "0.1.0"
IN_BROWSER = sys.platform.startswith("emscripten")
