"""Races Skerry and its peers on a chain that is data, once their results agree."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bounds import Limits, with_noise
from chain import Chain
from contest import CaseError, Contestant, Worker, WorkerExit
from pictures import Array

PEERS = ["OpenCV", "G-API", "Fluid"]


@dataclass(frozen=True)
class Result:
    chain: Chain
    limits: Limits
    backends: list[str]
    compile_seconds: float
    # By contestant.
    seconds: dict[str, float]

    @property
    def fastest_peer(self) -> str:
        return min(self.seconds.keys() & PEERS, key=self.seconds.__getitem__)

    @property
    def ratio(self) -> float:
        return self.seconds[self.fastest_peer] / self.seconds["Skerry"]


def opencv_result(peer: Worker, chain: Chain) -> Array:
    (one,) = peer.enter(chain.case("OpenCV"), chain.size)
    result = one.outputs()
    peer.ask("clear")
    return result


def race_chain(
    chain: Chain,
    peer: Worker,
    start: Callable[[str], contextlib.AbstractContextManager[Worker]],
    race: Callable[[Sequence[Contestant]], list[float]],
) -> Result:
    """Skerry and G-API get new processes, so that a crash costs one chain, and compiling starts cold."""
    plain = opencv_result(peer, chain)
    limits, fluid_limits = (
        Limits.of(chain, plain, opencv_result(peer, with_noise(chain, fluid))) for fluid in (False, True)
    )
    with contextlib.ExitStack() as workers:
        skerry = workers.enter_context(start("skerry"))
        (ours,) = skerry.enter(chain.case("Skerry"), chain.size)
        compile_seconds = ours.prepare()
        expected = ours.outputs()
        limits.check("OpenCV", expected, plain)
        entered = {"Skerry": ours, "OpenCV": peer.enter(chain.case("OpenCV"), chain.size)[0]}
        if chain.unfused:
            (entered["unfused"],) = skerry.enter(chain.case("unfused"), chain.size)
            limits.check("Skerry without fusion", expected, entered["unfused"].outputs())
        for name, allowed in (("G-API", limits), ("Fluid", fluid_limits)):
            with contextlib.suppress(CaseError, WorkerExit):
                (graph,) = workers.enter_context(start("opencv")).enter(chain.case(name), chain.size)
                if graph.able:
                    allowed.check(name, expected, graph.outputs())
                    entered[name] = graph
        seconds = dict(zip(entered, race(list(entered.values())), strict=True))
    return Result(chain, limits, [island["backend"] for island in ours.islands()], compile_seconds, seconds)
