"""Fused image kernels: Skerry beside OpenCV 5's calls, G-API and a plain copy. It prints Markdown."""

import argparse
import contextlib
import fnmatch
import statistics
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cases import CHAINS, LONE_OPS
from chain import Chain, read_chains
from chain_race import PEERS as CHAIN_PEERS
from chain_race import Result, opencv_result, race_chain
from chart import chart
from contest import (
    CORES,
    Case,
    CaseError,
    Contestant,
    Worker,
    WorkerExit,
    enter_checked,
    figure,
    print_head,
    print_row,
    race,
    scratch_folder,
    verdict,
    worker,
)
from generator import generate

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
# For the geometric means over the fastest peer: with AVX-512, and with AVX2.
TARGETS = {"named": (3.3, 2.75), "generated": (3, 2.5), "resampling": (2.5, 2)}
LEAST_RATIO = 0.9


def cpu_says(key: str) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.split(":", 1)[1].strip() for line in lines if line.startswith(key)), "")


@dataclass
class Bench:
    options: argparse.Namespace
    folder: Path
    skerry: Worker
    peer: Worker
    environment: dict[str, str]
    faults: list[str] = field(default_factory=list)
    generated: list[Result] = field(default_factory=list)

    @property
    def vectors(self) -> str:
        return "AVX-512" if "avx512bw" in cpu_says("flags").split() and not self.environment else "AVX2"

    def judged(self, ratios: Iterable[float], kind: str) -> str:
        mean, target = statistics.geometric_mean(ratios), TARGETS[kind][self.vectors == "AVX2"]
        return f"{mean:.2f}. At least {target} with {self.vectors}: {verdict(mean >= target)}."

    def start(self, library: str) -> contextlib.AbstractContextManager[Worker]:
        return worker(library, self.folder, self.environment)

    def wants(self, name: str) -> bool:
        return any(fnmatch.fnmatch(name, pattern) for pattern in self.options.only or ["*"])

    def chosen(self, cases: Sequence[Case], usual: Callable[[Case], bool] = lambda _: True) -> list[Case]:
        if not self.options.only:
            return list(filter(usual, cases))
        return [case for case in cases if self.wants(case.name)]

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


def chain_table(bench: Bench, size: str, threads: int) -> None:
    title = f"Chains at {size} on {threads} thread{'s' * (threads > 1)}, in ms"
    print_head(title, ["Chain", "Skerry", *PEERS, "copy", "Fastest peer / Skerry"])
    ratios, lacking = {}, []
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
            ratios[case.name] = min(times[name] for name in times.keys() & PEERS) / times["Skerry"]
            columns = [cells.get(name, "") for name in ["Skerry", *PEERS, "copy"]]
            print_row([case.name, *columns, f"{ratios[case.name]:.2f}"])
    if ratios and size == "1080p" and threads == 1:
        print(f"\nThe geometric mean of {len(ratios)} chains is {bench.judged(ratios.values(), 'named')}")
    elif ratios:
        print(f"\nThe geometric mean of {len(ratios)} chains is {statistics.geometric_mean(ratios.values()):.2f}.")
    if lacking:
        print(f"Fluid lacks {', '.join(lacking)}. In a chain marked 'part', G-API's OpenCV backend does that op.")


def chains(bench: Bench) -> None:
    if not bench.chosen(CHAINS):
        return
    print_head("Chains", ["Chain", "Inputs", "Ops", "Bound on differences", "Fluid's"])
    for case in bench.chosen(CHAINS):
        print_row([case.name, case.inputs, case.about, case.bound, case.fluid or case.bound])
    for size in bench.options.sizes:
        for threads in bench.options.threads:
            chain_table(bench, size, threads)


def data_table(
    bench: Bench, title: str, label: str, listed: Iterable[Chain], extra: Sequence[str] = ()
) -> list[Result]:
    """Races chains that are data. `extra` names further contestants."""
    names, results = ["Skerry", *extra, *CHAIN_PEERS], []
    columns = [label, "Steps", "Bound", "Islands", "Compiling, s", *names, "Fastest peer / Skerry"]
    print_head(f"{title} at 1080p on 1 thread with {bench.vectors}, in ms", columns)
    for chain in listed:
        try:
            result = race_chain(chain, bench.peer, bench.start, bench.race)
        except (CaseError, WorkerExit) as error:
            print_row([chain.name, chain, "**failed**"])
            bench.faults.append(f"{chain.name}: {error}")
        else:
            results.append(result)
            times = [figure(result.seconds[name] * 1e3) if name in result.seconds else "" for name in names]
            about = [chain.name, chain, result.limits, ", ".join(result.backends), f"{result.compile_seconds:.2f}"]
            print_row([*about, *times, f"{result.ratio:.2f}"])
        bench.peer.ask("clear")
    return results


def generated(bench: Bench) -> None:
    if not (seeds := [seed for seed in bench.options.seeds if bench.wants(str(seed))]):
        return
    drawn = [generate(seed, lambda chain: opencv_result(bench.peer, chain)) for seed in seeds]
    if bench.options.save:
        entries = ",\n".join(f'"{chain.name}": {chain.as_json()}' for chain in drawn)
        bench.options.save.write_text(f"{{{entries}}}\n")
    bench.generated = results = data_table(bench, "Generated chains", "Seed", drawn)
    if not results:
        return
    print(f"\nThe geometric mean of {len(results)} chains is {bench.judged((r.ratio for r in results), 'generated')}")
    if ratios := [result.ratio for result in results if result.chain.resamples]:
        print(f"That of the {len(ratios)} with a resize or a warp is {bench.judged(ratios, 'resampling')}")
    slowest = min(results, key=lambda result: result.ratio)
    met = verdict(slowest.ratio >= LEAST_RATIO)
    print(f"The slowest is seed {slowest.chain.name}, at {slowest.ratio:.2f}. At least {LEAST_RATIO}: {met}.")
    for name in CHAIN_PEERS:
        ran, won = sum(name in r.seconds for r in results), sum(r.fastest_peer == name for r in results)
        print(f"{name} ran {ran} chains, and was the fastest peer on {won}.")


def written(bench: Bench) -> None:
    if listed := [chain for chain in bench.options.chains if bench.wants(chain.name)]:
        data_table(bench, "Written chains", "Chain", listed, ["unfused"] * any(chain.unfused for chain in listed))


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
                with bench.start("skerry") as fresh:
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
    for length, limits in ((20, (1, 1.5)), (cap, (5, 5))):
        for period, limit in zip((4, 1), limits, strict=True):
            case = Case(f"long {length} {period}", "gray")
            with bench.row(case), bench.start("skerry") as fresh:
                (one,) = fresh.enter(case, HD)
                seconds = one.prepare()
                islands = ", ".join(f"{len(island['ops'])} on {island['backend']}" for island in one.islands())
                fused = [island["backend"] for island in one.islands()] == ["halide"]
                cells = [f"{length}{' (the cap)' * (length == cap)}", len(range(0, length, period)), islands]
                print_row([*cells, f"{seconds:.2f}", f"One kernel in {limit} s: {verdict(fused and seconds <= limit)}"])


SECTIONS = {
    "generated": generated,
    "written": written,
    "chains": chains,
    "ops": ops,
    "threads": threads,
    "pixels": pixels,
    "scratch": scratch,
    "compile": compiling,
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench kernels", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"{', '.join(SECTIONS)}; all by default")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="chains, ops and seeds, by name or as in 'resize_*'")
    parser.add_argument(
        "--seeds",
        nargs=2,
        type=int,
        default=[2000, 60],
        metavar=("FIRST", "COUNT"),
        help="for the section 'generated'; the default, 2000 60, is for reporting, so tune on seeds below 2000",
    )
    parser.add_argument("--save", type=Path, metavar="FILE.json", help="writes the generated chains, for --chains")
    parser.add_argument("--chains", type=Path, metavar="FILE.json", help="runs these as the section 'written'")
    vectors = parser.add_mutually_exclusive_group()
    vectors.add_argument("--avx2", action="store_true", help="holds both sides to AVX2")
    vectors.add_argument("--also-avx2", action="store_true", help="runs the sections again, held to AVX2")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["1080p", "4K"], help="for the section 'chains'")
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, CORES}), help="for the section 'chains'")
    parser.add_argument("--seconds", type=float, default=0.1, help="the time for one figure; 0.1 by default")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg", help="draws the section 'generated'")
    parser.add_argument("--data", help="not needed: the inputs are generated")
    options = parser.parse_args()
    if not 0 < options.seconds <= 60 or min(options.threads) < 1:
        parser.error("--seconds is above 0 and at most 60, and --threads at least 1")
    for name in set(options.sections) - SECTIONS.keys():
        parser.error(f"there is no section '{name}'; choose from {', '.join(SECTIONS)}")
    options.sections = options.sections or (["written"] if options.chains else list(SECTIONS))
    if (options.chart or options.save) and "generated" not in options.sections:
        parser.error("--chart and --save are for the section 'generated'; add it")
    options.seeds = range(options.seeds[0], sum(options.seeds))
    if not options.seeds or options.seeds[0] < 0:
        parser.error("--seeds takes a first seed from 0, and a count from 1")
    try:
        options.chains = read_chains(options.chains or Path(__file__).with_name("chains.json"))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        parser.error(f"cannot read the chains ({error!r}); bench/kernels/chain.py describes the format")
    names = [case.name for case in CHAINS + LONE_OPS] + [chain.name for chain in options.chains]
    for pattern in options.only or []:
        if not fnmatch.filter([*names, *map(str, options.seeds)], pattern):
            parser.error(f"nothing matches '{pattern}'; there are the seeds of --seeds, and {', '.join(names)}")
    return options


def run_sections(options: argparse.Namespace, folder: Path, environment: dict[str, str]) -> Bench:
    with worker("skerry", folder, environment) as skerry, worker("opencv", folder, environment) as peer:
        bench = Bench(options, folder, skerry, peer, environment)
        print(f"# Image kernels\n\n{cpu_says('model name')}, {CORES} cores; {peer.ask('describe')}.")
        print(f"A time is the median call of the best of {TURNS} turns. Outputs and temporaries exist beforehand.")
        print("The copy reads and writes as many bytes in all as the inputs and outputs hold.")
        for name in options.sections:
            SECTIONS[name](bench)
        print()
    return bench


def main() -> None:
    options = parse_options()
    environments = [AVX2_ONLY] if options.avx2 else [{}, AVX2_ONLY] if options.also_avx2 else [{}]
    with scratch_folder() as folder:
        runs = [run_sections(options, folder, environment) for environment in environments]
    if options.chart and (panels := {run.vectors: run.generated for run in runs if run.generated}):
        setting = f"A dot for each generated chain, at 1080p on one thread; {cpu_says('model name')}"
        options.chart.write_text(chart(panels, setting))
    if faults := [fault for run in runs for fault in run.faults]:
        sys.exit("\n".join(["These failed, and have no figures:", *dict.fromkeys(faults)]))


if __name__ == "__main__":
    main()
