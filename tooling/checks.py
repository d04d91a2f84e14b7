"""Every check, the quickest first."""

from pathlib import Path

from tooling.shell import run, say


def run_all(python: Path, pytest_arguments: list[str]) -> None:
    checks: dict[str, list[str | Path]] = {
        "ruff": [python, "-m", "ruff", "check"],
        "ruff format": [python, "-m", "ruff", "format", "--check"],
        "import-linter": [python.with_name("lint-imports")],
        "TypeScript": ["npx", "tsc"],
        "Biome": ["npx", "biome", "ci", "--error-on-warnings"],
        "mypy": [python, "-m", "mypy"],
    }
    for name, command in () if pytest_arguments else checks.items():
        run(*command, quiet=True)
        say(f"{name}: clean")
    run(python, "-m", "pytest", *(pytest_arguments or ["--numprocesses=2", "--dist=loadfile"]))
