from collections.abc import Sequence

from ._engine import Explanation

def explain(job: object, body: object, metrics: Sequence[str], /) -> Explanation: ...
