"""The cost of one call on an 8x8 image: Skerry beside G-API's compiled call. It prints Markdown."""

import argparse
import itertools
import sys

from contest import (
    CORES,
    Bound,
    Case,
    CaseError,
    enter_checked,
    figure,
    print_head,
    print_row,
    race,
    scratch_folder,
    verdict,
    worker,
)

CASES = [Case("add", "bgr bgr_b"), Case("pointwise", "bgr bgr_b"), Case("edges", "bgr", Bound(1), Bound(10))]
PEERS = ["G-API", "Fluid"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench calls", description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.1, help="the time for one figure; 0.1 by default")
    parser.add_argument("--data", help="not needed: the inputs are generated")
    options = parser.parse_args()
    if not 0 < options.seconds <= 60:
        parser.error("--seconds is above 0 and at most 60")

    with scratch_folder() as folder, worker("skerry", folder) as skerry, worker("opencv", folder) as peer:
        print(f"# The cost of a call\n\n{peer.ask('describe')}.")
        columns = ["Graph", "Threads", "Output", "Skerry", *PEERS, "Skerry / faster peer", "Under 2", "Under half"]
        print_head("One call on 8x8 pixels, in microseconds", columns)
        for case in CASES:
            for threads, allocating in itertools.product(sorted({1, CORES}), (False, True)):
                try:
                    entered = enter_checked(skerry, peer, case, (8, 8), threads, PEERS, allocating)
                    times = [seconds * 1e6 for seconds in race(entered, options.seconds)]
                except CaseError as error:
                    sys.exit(f"{case.name}: {error}")
                ratio = times[0] / min(times[1:])
                cells = [
                    case.name,
                    threads,
                    "allocated" if allocating else "the caller's",
                    *map(figure, times),
                    f"{ratio:.2f}",
                ]
                print_row([*cells, verdict(times[0] < 2), verdict(ratio < 0.5)])


if __name__ == "__main__":
    main()
