// Compiles a folder's Python with Pyodide itself, so that the bytecode's version matches.
// Usage: node bytecode.mjs FOLDER [LIBRARY], where LIBRARY holds the compiled runtime.
// Given LIBRARY, it also starts pycore, and writes to started.json the modules that a first model
// needs and what the first screen shows.
import { loadPyodide } from "pyodide";

const [folder, library] = process.argv.slice(2);
const pyodide = await loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } }); // smaller bytecode
pyodide.mountNodeFS("/stage", folder);
pyodide.runPython(`
import pathlib, py_compile, sys
sys.dont_write_bytecode = True
for source in list(pathlib.Path("/stage").rglob("*.py")):
    py_compile.compile(
        source, source.with_suffix(".pyc"), str(source.relative_to("/stage")), doraise=True, optimize=2,
        invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
    )
    source.unlink()
`);
if (library) {
  pyodide.mountNodeFS("/library", library);
  pyodide.runPython(`
sys.path[:0] = ["/stage/site-packages", "/library/site-packages"]
import importlib, pycore.workbench.browser
from pycore.plain import to_json
for name in pycore.workbench.exchange.FOR_A_FIRST_MODEL:
    importlib.import_module(name)
specs = (getattr(module, "__spec__", None) for module in list(sys.modules.values()))
modules = [spec.name for spec in specs if spec and spec.origin != "frozen"]
from pycore.workbench.catalogue import catalogue
started = {"modules": modules, "catalogue": catalogue()}
pathlib.Path("/stage/started.json").write_text(to_json(started))
`);
}
