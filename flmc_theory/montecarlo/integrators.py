"""Each process as a walk through the schedule, giving its position at the end of every stretch."""

from collections.abc import Callable, Iterator

from flmc_theory.arrays import Array, Function
from flmc_theory.montecarlo.noise import Noise
from flmc_theory.montecarlo.schedule import Stretch

Walk = Callable[[Array, Noise, list[Stretch]], Iterator[Array]]


def euler_walk(step: Function, stride: int) -> Walk:
    """FLA, whose step spans `stride` cells. Between steps the drift stays as it was at the last one."""

    def walk(x: Array, noise: Noise, schedule: list[Stretch]) -> Iterator[Array]:
        for stretch in schedule:
            if steps := stretch.whole_steps(stride):
                x = noise.repeat(step, x, stretch.first, steps, stride, stretch.duration)
            else:
                if stretch.start % stride == 0:
                    change = step(x) - x
                x = x + change * ((stretch.end - stretch.start) / stride)
                noise.add_to(x, stretch.first, stretch.cells, stretch.duration)
            yield x

    return walk


def split_walk(flow_for: Callable[[float], Function], stride: int) -> Walk:
    """Half a step of the drift's flow, the jump, half a step of flow. Stable however fast the drift grows."""

    def walk(x: Array, noise: Noise, schedule: list[Stretch]) -> Iterator[Array]:
        for first, cells, duration, _, _ in schedule:
            span = min(stride, cells)
            half = flow_for(span * duration / 2)
            x = noise.repeat(half, x, first, 1, span, duration)
            if cells > span:  # the halves of neighbouring steps join into one flow
                x = noise.repeat(
                    flow_for(span * duration), x, first + span, cells // span - 1, span, duration
                )
            x = half(x)
            yield x

    return walk
