"""Fused image kernels: Skerry beside OpenCV 5's calls, G-API and a plain copy. It prints Markdown."""

import argparse
import contextlib
import fnmatch
import statistics
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cases import CHAINS, LONE_OPS
from chart import Bar, chart
from contest import (
    CORES,
    Case,
    CaseError,
    Contestant,
    Worker,
    enter_checked,
    figure,
    print_head,
    print_row,
    race,
    scratch_folder,
    verdict,
    worker,
)

SIZES = {"720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160), "8K": (7680, 4320)}
HD = SIZES["1080p"]
# The best turn counts: on a shared machine, neighbours only ever add time.
TURNS = 15
PEERS = ["OpenCV", "single call", "G-API", "Fluid"]
AVX2_ONLY = {
    "HL_TARGET": "x86-64-linux-sse41-avx-avx2-f16c-fma",
    "OPENCV_CPU_DISABLE": "AVX512F,AVX512-COMMON,AVX512-SKX,AVX512-CNL,AVX512-CLX,AVX512-ICL",
    "OPENCV_IPP": "avx2",
}


def cpu_says(key: str) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.split(":", 1)[1].strip() for line in lines if line.startswith(key)), "")


@dataclass
class Bench:
    options: argparse.Namespace
    folder: Path
    skerry: Worker
    peer: Worker
    faults: list[str] = field(default_factory=list)

    def chosen(self, cases: Sequence[Case], usual: Callable[[Case], bool] = lambda _: True) -> list[Case]:
        if not self.options.only:
            return list(filter(usual, cases))
        return [case for case in cases if any(fnmatch.fnmatch(case.name, pattern) for pattern in self.options.only)]

    def race(self, contestants: Sequence[Contestant]) -> list[float]:
        return race(contestants, self.options.seconds, TURNS, min)

    @contextlib.contextmanager
    def row(self, case: Case) -> Iterator[None]:
        """A case that fails has no figures, and the others go on."""
        try:
            yield
        except CaseError as error:
            print_row([case.name, "**failed**"])
            self.faults.append(f"{case.name}: {error}")
        self.skerry.ask("clear")
        self.peer.ask("clear")


def chain_table(bench: Bench, size: str, threads: int, vectors: str = "") -> list[Bar]:
    title = f"Chains at {size} on {threads} thread{'s' * (threads > 1)}{vectors}, in ms"
    print_head(title, ["Chain", "Skerry", *PEERS, "copy", "Fastest peer / Skerry"])
    bars, lacking = [], []
    for case in bench.chosen(CHAINS):
        with bench.row(case):
            entered = enter_checked(bench.skerry, bench.peer, case, SIZES[size], threads)
            able = [one for one in entered if one.able]
            times = dict(zip((one.name for one in able), bench.race(able), strict=True))
            cells = {name: figure(seconds * 1e3) for name, seconds in times.items()}
            for one in entered[1:]:
                if one.note:
                    cells[one.name] = f"{cells[one.name]} (part)" if one.able else "cannot"
                    lacking.append(f"{one.note} ({case.name})")
            fastest = min(times.keys() & PEERS, key=times.__getitem__)
            bars.append(Bar(case.name, times["Skerry"], fastest, times[fastest]))
            columns = [cells.get(name, "") for name in ["Skerry", *PEERS, "copy"]]
            print_row([case.name, *columns, f"{bars[-1].ratio:.2f}"])
    if bars:
        mean = statistics.geometric_mean(bar.ratio for bar in bars)
        print(f"\nThe geometric mean of {len(bars)} chains is {mean:.2f}.")
        if size == "1080p" and threads == 1:
            slow = ", ".join(bar.chain for bar in bars if bar.ratio < 1.5)
            print(f"At least 3: {verdict(mean >= 3)}. No chain under 1.5: {verdict(not slow)}{slow and f' ({slow})'}.")
    if lacking:
        print(f"Fluid lacks {', '.join(lacking)}. In a chain marked 'part', G-API's OpenCV backend does that op.")
    return bars


def chains(bench: Bench) -> None:
    if not bench.chosen(CHAINS):
        return
    print_head("Chains", ["Chain", "Inputs", "Ops", "Bound on differences", "Fluid's"])
    for case in bench.chosen(CHAINS):
        print_row([case.name, case.inputs, case.about, case.bound, case.fluid or case.bound])
    tables = [(size, threads) for size in bench.options.sizes for threads in bench.options.threads]
    for size, threads in tables:
        bars = chain_table(bench, size, threads)
        if bench.options.chart and bars and (size, threads) == tables[0]:
            setting = f"{size}, {threads} thread{'s' * (threads > 1)}, {cpu_says('model name')}"
            bench.options.chart.write_text(chart(bars, f"{setting}; {bench.peer.ask('describe').split(';')[0]}"))


def ops(bench: Bench) -> None:
    if not (cases := bench.chosen(LONE_OPS)):
        return
    columns = ["Op", "Inputs", "Bound", "Backend", "Skerry", "OpenCV", "Skerry / OpenCV", "At most 1.2"]
    print_head("Each op alone at 1080p on 1 thread, in ms", columns)
    met = 0
    for case in cases:
        with bench.row(case):
            entered = enter_checked(bench.skerry, bench.peer, case, HD, 1, only=["OpenCV"])
            ours, theirs = bench.race(entered)
            backends = ", ".join(sorted({island["backend"] for island in entered[0].islands()}))
            times = [figure(ours * 1e3), figure(theirs * 1e3), f"{ours / theirs:.2f}"]
            print_row([case.name, case.inputs, case.bound, backends, *times, verdict(ours <= 1.2 * theirs)])
            met += ours <= 1.2 * theirs
    print(f"\n{met} of {len(cases)} ops meet the target.")


def threads(bench: Bench) -> None:
    if CORES < 2:
        print("\nTwo threads are not measured, since this process has one core.")
        return
    print_head("Two threads against one at 1080p, in ms", ["Chain", "One", "Two", "One / two", "At least 1.6"])
    for case in bench.chosen(CHAINS, lambda case: case.stencil):
        with bench.row(case):
            entered = [enter_checked(bench.skerry, bench.peer, case, HD, count, ["OpenCV"])[0] for count in (1, 2)]
            one, two = bench.race(entered)
            print_row([case.name, figure(one * 1e3), figure(two * 1e3), f"{one / two:.2f}", verdict(one >= 1.6 * two)])


def pixels(bench: Bench) -> None:
    # Smaller pictures may stay in the last cache, so only the last step tells whether the time is linear.
    print_head("Time against pixels on 1 thread, in ns a pixel", ["Chain", *SIZES, "8K / 4K", "At most 1.25"])
    for case in bench.chosen(CHAINS, lambda case: case.name in ("edges", "harris", "sharpen", "morphology")):
        with bench.row(case):
            entered = [enter_checked(bench.skerry, bench.peer, case, size, 1, ["OpenCV"])[0] for size in SIZES.values()]
            times = zip(bench.race(entered), SIZES.values(), strict=True)
            each = [seconds * 1e9 / (width * height) for seconds, (width, height) in times]
            growth = each[-1] / each[-2]
            print_row([case.name, *map(figure, each), f"{growth:.2f}", verdict(growth <= 1.25)])


def scratch(bench: Bench) -> None:
    sizes = [HD, (4 * HD[0], HD[1]), (HD[0], 4 * HD[1])]
    columns = ["Chain", *(f"{width}x{height}" for width, height in sizes), "At most 4.4 times when wide, 1.5 when tall"]
    print_head("Memory that a first call touches besides inputs and outputs, in KB", columns)
    for case in bench.chosen(CHAINS, lambda case: case.name in ("edges", "harris", "large_blur")):
        with bench.row(case):
            taken = []
            for size in sizes:
                # A new process has nothing left in its pools.
                with worker("skerry", bench.folder) as fresh:
                    (one,) = fresh.enter(case, size)
                    one.prepare()
                    taken.append(fresh.ask("memory", id=one.id))
            base, wide, tall = taken
            print_row(
                [case.name, *(each // 1000 for each in taken), verdict(wide <= 4.4 * base and tall <= 1.5 * base)]
            )


def compiling(bench: Bench) -> None:
    (endless,) = bench.skerry.enter(Case("long 1000 4", "gray"), HD)
    cap = max(len(island["ops"]) for island in endless.islands())
    print_head("Compiling in a new process", ["Ops", "Stencils", "Islands", "Seconds", "Target"])
    for length, limit in ((20, 1), (cap, 5)):
        for period in (4, 1):
            case = Case(f"long {length} {period}", "gray")
            with bench.row(case), worker("skerry", bench.folder) as fresh:
                (one,) = fresh.enter(case, HD)
                seconds = one.prepare()
                islands = ", ".join(f"{len(island['ops'])} on {island['backend']}" for island in one.islands())
                fused = [island["backend"] for island in one.islands()] == ["halide"]
                cells = [f"{length}{' (the cap)' * (length == cap)}", len(range(0, length, period)), islands]
                print_row([*cells, f"{seconds:.2f}", f"One kernel in {limit} s: {verdict(fused and seconds <= limit)}"])


@contextlib.contextmanager
def started(options: argparse.Namespace, folder: Path, environment: Mapping[str, str] | None = None) -> Iterator[Bench]:
    with worker("skerry", folder, environment) as skerry, worker("opencv", folder, environment) as peer:
        yield Bench(options, folder, skerry, peer)


def avx2(bench: Bench) -> None:
    if "avx512bw" not in cpu_says("flags").split():
        print("\nAVX2 is not measured apart, since this processor has no AVX-512.")
    elif bench.chosen(CHAINS):
        with started(bench.options, bench.folder, AVX2_ONLY) as narrow:
            chain_table(narrow, "1080p", 1, ", both sides held to AVX2")
            print(f"The peer is {narrow.peer.ask('describe')}.")
            bench.faults += narrow.faults


SECTIONS = {
    "chains": chains,
    "ops": ops,
    "threads": threads,
    "pixels": pixels,
    "scratch": scratch,
    "compile": compiling,
    "avx2": avx2,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench kernels", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"{', '.join(SECTIONS)}; all by default")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="chains and ops, by name or as in 'resize_*'")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["1080p", "4K"], help="for the section 'chains'")
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, CORES}), help="for the section 'chains'")
    parser.add_argument("--seconds", type=float, default=0.1, help="the time for one figure; 0.1 by default")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draws the first table of chains")
    parser.add_argument("--data", help="not needed: the inputs are generated")
    options = parser.parse_args()
    if not 0 < options.seconds <= 60 or min(options.threads) < 1:
        parser.error("--seconds is above 0 and at most 60, and --threads at least 1")
    for name in set(options.sections) - SECTIONS.keys():
        parser.error(f"there is no section '{name}'; choose from {', '.join(SECTIONS)}")
    if options.chart and "chains" not in (options.sections or SECTIONS):
        parser.error("--chart draws the section 'chains'; add it")
    names = [case.name for case in CHAINS + LONE_OPS]
    for pattern in options.only or []:
        if not fnmatch.filter(names, pattern):
            parser.error(f"no chain or op matches '{pattern}'; there are {', '.join(names)}")
    return options


def main() -> None:
    options = parse_options()
    with scratch_folder() as folder, started(options, folder) as bench:
        print(f"# Image kernels\n\n{cpu_says('model name')}, {CORES} cores; {bench.peer.ask('describe')}.")
        print(f"A time is the median call of the best of {TURNS} turns. Outputs and temporaries exist beforehand.")
        print("The copy reads and writes as many bytes in all as the inputs and outputs hold.")
        for name in options.sections or SECTIONS:
            SECTIONS[name](bench)
    if bench.faults:
        sys.exit("\n".join(["\nThese failed, and have no figures:", *dict.fromkeys(bench.faults)]))


if __name__ == "__main__":
    main()
