"""Feeds the decoder corrupted responses, and reports any other exception, slow decoding or large allocation."""

import argparse
import random
import resource
import sys
import time
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, given, settings

sys.path.insert(0, str(Path(__file__).parents[1]))
from grader.engine.rpc.codecs.codec import SerializationError
from tests.test_engine.test_rpc import codec_samples
from tests.test_engine.test_rpc.forged_frames import forge_frame

MAX_DECODE_SECONDS = 2
MAX_RESIDENT_MB = 1000


def generate_valid_frames() -> list[bytes]:
    frames = []

    @settings(max_examples=1000, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(codec_samples.plain_values | codec_samples.pandas_values() | codec_samples.sparse_matrices)
    def add_frame(value: object) -> None:
        frames.append(codec_samples.encode_frame(value))

    add_frame()
    return frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="CPU time to spend")
    duration_seconds = parser.parse_args().seconds
    warnings.simplefilter("ignore")
    frames, rng, counts = generate_valid_frames(), random.Random(), Counter[str]()
    end_seconds = time.process_time() + duration_seconds
    while (start_seconds := time.process_time()) < end_seconds:
        frame = forge_frame(rng, rng.choice(frames), rng.choice(frames))
        try:
            value = codec_samples.decode_frame(frame)
        except SerializationError as error:
            counts["rejected"] += 1
            assert not isinstance(error.__cause__, MemoryError), frame
        else:
            counts["decoded"] += 1
            with suppress(Exception):  # using a value may raise, which fails a test, but a corrupt one would crash
                codec_samples.encode_frame(value)
        assert time.process_time() - start_seconds < MAX_DECODE_SECONDS, frame
        resident_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        assert resident_mb < MAX_RESIDENT_MB, frame
    print(f"{dict(counts)}, at most {resident_mb} MB")


if __name__ == "__main__":
    main()
