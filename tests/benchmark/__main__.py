"""Print the tables of docs/performance.md: all of them, or those named."""

import sys

from tests.benchmark.accuracy import accuracy
from tests.benchmark.browser_peers import reading, training
from tests.benchmark.growth import growth
from tests.benchmark.imputation import imputation
from tests.benchmark.native_peers import native
from tests.benchmark.predicting import predicting
from tests.benchmark.resampling import resampling
from tests.benchmark.responsiveness import responsiveness
from tests.benchmark.starting import starting
from tests.benchmark.tree_peers import boosting
from tests.benchmark.trees import trees
from tests.benchmark.wide import features, files, scale, shaping

PARTS = {
    part.__name__: part
    for part in (
        training,
        reading,
        starting,
        responsiveness,
        features,
        growth,
        shaping,
        files,
        scale,
        native,
        resampling,
        imputation,
        predicting,
        boosting,
        trees,
        accuracy,
    )
}

if unknown := set(sys.argv[1:]) - PARTS.keys():
    sys.exit(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(PARTS)}.")
for name in sys.argv[1:] or PARTS:
    PARTS[name]()
