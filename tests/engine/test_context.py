from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.engine import context
from recommender.engine.context import SCHEMA, SENSORS, ContextError, Schema

contexts = st.fixed_dictionaries(
    {}, optional={name: st.sampled_from(values) for name, values in SCHEMA.dimensions.items()}
)


@given(contexts, contexts)
def test_codes_compare_as_the_contexts_do(one, other):
    a, b = SCHEMA.encode(one), SCHEMA.encode(other)
    shared = one.keys() & other.keys()
    equal = sum(one[name] == other[name] for name in shared)
    assert SCHEMA.decode(a) == one
    assert context.agreement(a, b) == (equal, len(shared) - equal)
    assert [part.tolist() for part in context.agreement(np.array([a]), b)] == [[equal], [len(shared) - equal]]
    assert context.within(a, b) == (other.items() <= one.items())
    assert SCHEMA.decode(context.overlay(a, b)) == other | one


@given(st.integers(0, 4_000_000_000))
def test_the_clock_gives_month_time_and_day(seconds):
    moment = datetime.fromtimestamp(seconds, UTC)
    hours = {"morning": range(5, 12), "afternoon": range(12, 17), "evening": range(17, 22)}
    assert SCHEMA.decode(int(context.from_clock(np.array([seconds]))[0])) == {
        "month": f"{moment:%b}".lower(),
        "time": next((name for name, span in hours.items() if moment.hour in span), "night"),
        "day": "weekend" if moment.weekday() >= 5 else "weekday",
    }


@pytest.mark.parametrize(
    ("reading", "value", "bucket"),
    [
        ("speed_mps", 0, "stop"),
        ("speed_mps", 1.4, "slow"),
        ("speed_mps", 3, "middle"),
        ("speed_mps", 25, "fast"),
        ("lux", 1, "dark"),
        ("lux", 20_000, "bright"),
        ("temperature_c", -5, "low"),
        ("temperature_c", 25, "high"),
        ("humidity_pct", 50, "moderate"),
    ],
)
def test_readings_fall_into_buckets(reading, value, bucket):
    assert SENSORS[reading].bucket(value) == bucket


def test_a_schema_may_have_other_dimensions():
    roads = Schema({"road": ("city", "highway"), "traffic": ("free", "jam")})
    jam = roads.encode({"road": "city", "traffic": "jam"})
    assert context.agreement(jam, roads.encode({"road": "city", "traffic": "free"})) == (1, 1)
    with pytest.raises(ContextError, match="road, traffic"):
        roads.clean("mood", "sad")
    with pytest.raises(ValueError, match="at most 15"):
        Schema({"hour": tuple(map(str, range(24)))})
