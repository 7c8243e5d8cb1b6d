"""Another tool's preload beside the library, of each kind, in either order, on every route."""

import re
from itertools import product

from guest import ROUNDS, case, expect

# Each kind, and a route on which it sees the calls when it is alone.
KINDS = {"next": "linked", "handle": "linked", "dlsym": "dlsym", "lookup": "proc"}
ROUTES = {
    "linked": ["life", "return"],
    "dlsym": ["lookups", "use", "dlsym"],
    "proc": ["lookups", "use", "proc"],
}


def seen_by_interposer(run):
    expect((run.status, run.stderr), (0, ""), f"the run said {run.said()}; status and stderr")
    return [int(count) for count in re.findall(r"\d+", run.stdout)]


@case(*(" ".join(words) for words in product(KINDS, ("before", "after"), ROUTES)))
def beside_an_interposer(guest, kind, place, route):
    other = guest.programs / f"by_{kind}.so"
    preload = [other, guest.library] if place == "before" else [guest.library, other]
    _, fills_alone, _ = seen_by_interposer(guest.run(ROUTES[route], [other]))
    _, fills, _ = seen_by_interposer(guest.run(ROUTES[route], preload))
    counted = [guest.count(row) for row in ("cudaMalloc", "cudaMemset", "cudaFree")]

    if guest.simulator and route == KINDS[kind]:
        expect(fills_alone, ROUNDS, "memsets that the interposer saw alone")

    # The pool keeps most allocations from whoever stands behind it, but no other call.
    if fills_alone:
        expect(fills, ROUNDS, "memsets that the interposer saw")

    # One that comes first and goes straight to libc's dlsym hides every lookup from the library.
    hidden = kind in ("dlsym", "lookup") and place == "before" and route != "linked"
    expect(counted, [0 if hidden else ROUNDS] * 3, "calls that the library counted")
