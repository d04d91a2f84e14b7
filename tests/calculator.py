"""An exported calculator's own arithmetic, under Node and without its form."""

import json
import re
import shutil
import subprocess

import pytest

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")


def calculated(path, rows):
    page = path.read_text(encoding="utf-8")
    held, script = re.findall(r"<script.*?>(.*?)</script>", page, flags=re.DOTALL)
    program = f"""
        const document = {{ getElementById: () => ({{ textContent: {json.dumps(held)} }}) }};
        {script[: script.index("const make =")]}
        console.log(JSON.stringify({json.dumps(rows)}.map(predict)));"""
    done = subprocess.run(["node"], input=program, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)
