"""numpy-ts's matrix product, as WebAssembly that can work in Pyodide's own memory.

Its JavaScript would reserve 256 MB and copy every matrix in and out. The kernel itself takes only
addresses and sizes, so it can be given NumPy's.
"""

import base64
import re

from tooling.shell import ROOT

_SOURCE = ROOT / "node_modules/numpy-ts/dist/esm/common/wasm/bins/matmul_float.wasm.js"
_HEAD_BYTES, _GLOBALS, _DATA = 8, 6, 11


def _sections(module: bytes) -> list[bytes]:
    """Each starts with its id, and then its size at seven bits to a byte."""
    found, start = [], _HEAD_BYTES
    while start < len(module):
        size, end = 0, start + 1
        while end == start + 1 or module[end - 1] & 0x80:
            size |= (module[end] & 0x7F) << 7 * (end - start - 1)
            end += 1
        found.append(module[start : end + size])
        start = end + size
    return found


def _without_own_memory(module: bytes) -> bytes:
    """A stack or constants would overwrite Python's memory. The stack's pointer is a global, so
    without those a later version that uses one cannot even be loaded."""
    sections = _sections(module)
    if any(section[0] == _DATA for section in sections):
        raise SystemExit("This version of numpy-ts keeps constants in memory. Go back to the last.")
    return module[:_HEAD_BYTES] + b"".join(part for part in sections if part[0] != _GLOBALS)


def kernel() -> str:
    """In base64. Its twin with fused multiply-add is no faster, and rounds by the browser."""
    (text,) = re.findall(r'"(AGFzbQ[^"]+)"', _SOURCE.read_text(encoding="utf-8"))
    return base64.b64encode(_without_own_memory(base64.b64decode(text))).decode()
