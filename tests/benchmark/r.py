"""Running a peer that is written in R."""

import os
import shutil
import subprocess


def has_r(*packages):
    """Whether R has these packages. If not, says what is skipped and how to install it."""
    loading = "; ".join(f"library({package})" for package in packages)
    if shutil.which("Rscript"):
        done = subprocess.run(["Rscript", "-e", loading], capture_output=True, check=False)
        if done.returncode == 0:
            return True
    debian = " ".join(f"r-cran-{package.lower()}" for package in packages)
    print(f"\nSkipped, for want of R's {' and '.join(packages)}. On Debian: apt install {debian}")
    return False


def run_r(script, *arguments):
    """What a script prints, on one core. It finds its arguments in `commandArgs(TRUE)`."""
    one_core = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    line = ["Rscript", "-", *map(str, arguments)]
    done = subprocess.run(
        line, input=script, stdout=subprocess.PIPE, text=True, env=one_core, check=True
    )
    return done.stdout
