"""scikit-learn's logistic regression on sparse rows."""

import threading
import warnings
from typing import Any

from fraudlang import sparse
from fraudlang.arrays import Booleans, Floats

# The solver has one random generator for the whole process, so fits at once would not repeat.
_one_at_a_time = threading.Lock()
# Near-duplicates keep the solver from converging long after the ranking has settled.
# So a large matrix gets only as many passes as read this many entries.
_MOST_READS = 100_000_000
_FEWEST_PASSES, _MOST_PASSES = 10, 1000


def fit_liblinear(
    matrix: sparse.sparray,
    fraud: Booleans,
    weights: Floats | None = None,
    *,
    rough: bool = False,
    **settings: Any,
) -> tuple[Floats, float]:
    """Fit the regression, and give its weights and bias. A `rough` fit takes the fewest passes."""
    from sklearn.linear_model import LogisticRegression

    rows = matrix.tocsr()
    rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows)
    passes = min(
        _FEWEST_PASSES if rough else _MOST_PASSES,
        max(_FEWEST_PASSES, _MOST_READS // max(1, rows.nnz)),
    )
    regression = LogisticRegression(solver="liblinear", tol=1e-2, max_iter=passes, **settings)
    with _one_at_a_time:
        # Not `catch_warnings`, which would undo the filters of other threads.
        warnings.filterwarnings("ignore", "Liblinear failed to converge")
        regression.fit(rows, fraud, weights)
    return regression.coef_[0], float(regression.intercept_[0])
