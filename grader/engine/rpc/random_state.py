"""Seeds random generators and transfers their state between processes."""

import random
from typing import Any

import numpy as np
from numpy.random import bit_generator

GeneratorState = tuple[str, Any]  # the generator's type and its state as plain data

GENERATOR_TYPES = (np.random.Generator, np.random.RandomState, random.Random)
_GLOBAL_GENERATORS = (random, np.random)
_BIT_GENERATORS = {
    cls.__name__: cls
    for cls in (np.random.PCG64, np.random.PCG64DXSM, np.random.MT19937, np.random.Philox, np.random.SFC64)
}


def seed_generators(seed: int) -> None:
    """Seed the global generators, and every NumPy generator that is later created without a seed."""
    random.seed(seed)
    np.random.seed(seed)
    bit_generator.randbits = random.getrandbits  # type: ignore[attr-defined]


def get_state(generator: Any) -> GeneratorState:
    if isinstance(generator, np.random.Generator):
        return "generator", generator.bit_generator.state
    if hasattr(generator, "get_state"):
        return "legacy", generator.get_state(legacy=False)
    return "python", generator.getstate()


def set_state(generator: Any, generator_type: str, state: Any) -> None:
    if generator_type == "python":
        generator.setstate(state)
        return
    # NumPy does not validate these: a bad position reads outside its buffer, and an even increment can loop forever.
    position, increment = state["state"].get("pos", 0), state["state"].get("inc", 1)
    if not (0 <= position <= 624 and 0 <= state.get("buffer_pos", 0) <= 4 and increment % 2):
        raise ValueError("invalid position or increment in a generator's state")
    if generator_type == "generator":
        generator.bit_generator.state = state
    else:
        generator.set_state(state)


def get_global_states() -> tuple[GeneratorState, ...]:
    """Return the states of the modules `random` and `numpy.random`."""
    return tuple(map(get_state, _GLOBAL_GENERATORS))


def set_global_states(states: tuple[GeneratorState, ...]) -> None:
    for generator, state in zip(_GLOBAL_GENERATORS, states, strict=True):
        set_state(generator, *state)


def create_generator(generator_type: str, state: Any) -> object:
    generator: object = random.Random(0)
    if generator_type != "python":
        bit_source = _BIT_GENERATORS[state["bit_generator"]](0)
        generator = (np.random.Generator if generator_type == "generator" else np.random.RandomState)(bit_source)
    set_state(generator, generator_type, state)
    return generator
