"""The box that groups people who went to the same places, in the same order, at the same time."""

from dataclasses import dataclass
from typing import Annotated, Literal, cast

import polars as pl

from kiteboxes import operations as ops
from kiteboxes.boxes.declare import (
    Category,
    Choice,
    Context,
    Inputs,
    Name,
    NumericVertexAttribute,
    Range,
    box,
)
from kiteboxes.boxes.declare.kinds import Options
from kiteboxes.boxes.segmentations.by_attribute import bucket_of
from kiteboxes.boxes.shared.directions import distinct_edges
from kiteboxes.boxes.shared.edges import select_edges
from kiteboxes.boxes.shared.numbers import NonNegative, Positive
from kiteboxes.boxes.shared.segment_links import chain
from kiteboxes.metagraph import Attribute, EdgeBundle, Positions, VertexSet
from kiteboxes.operations import aggregators
from kiteboxes.operations.key_spellings import as_label
from kiteboxes.operations.spans import spans
from kiteboxes.state import Graph, Segmentation, segments_by, standard_segments
from kiteboxes.state.segmentation import vertex_labels

ROW, TIME, LAST = pl.col("row"), pl.col("time"), pl.col("last")


def _locations(inputs: Inputs) -> Options:
    events = inputs.states["graph"].segments
    plain = [name for name, a in events.vertex_attributes.items() if not a.dtype.is_nested()]
    segmentations = [f"Segmentation: {name}" for name in events.segmentations]
    return dict.fromkeys([*segmentations, *(f"Attribute: {name}" for name in plain)])


@dataclass(frozen=True)
class _Visits:
    """A row for each time that a person was at a place, ordered by person and then by time."""

    person: Positions
    time: Attribute
    place: Positions


@dataclass(frozen=True)
class _Sequences:
    """A row for each sequence that a person went through, in each of its time buckets."""

    person: Positions
    bucket: Attribute
    places: list[Positions]


@box("Segment by event sequence", Category.BUILD_SEGMENTATION)
def segment_by_event_sequence(
    context: Context,
    graph: Segmentation,
    *,
    location: Annotated[str, Choice("location", _locations)],
    time_attr: NumericVertexAttribute,
    time_window_step: Positive,
    time_window_length: NonNegative,
    algorithm: Literal["continuous", "with-gaps"] = "continuous",
    sequence_length: Annotated[int, Range(low=1, high=100)] = 2,
    name: Name = "event_sequences",
) -> Graph:
    """Groups the people who visited the same locations in the same order at about the same time.

    Apply it to a segmentation whose segments are events and whose members are people. The base
    graph gets a new segmentation. It has a segment for each combination of a time bucket and a list
    of locations, sorted by the bucket first. Each segment has `id`, `size`, and a `description`
    with the bucket's start and the locations.

    Events at the same time are taken in link order. Those without a location or a finite time are
    left out and reported. It runs partitioned.

    Args:
        location: Where each event is: `Attribute: <name>`, or `Segmentation: <name>` of the events.
        time_attr: When each event is.
        time_window_step: The width of the time buckets.
        time_window_length: The longest time that a sequence may take.
        algorithm: With "continuous", successive events at one location make one stay, and a
            sequence is a run of successive stays. A person with too few stays has one shorter
            sequence. A sequence belongs to each bucket during which its first stay goes on, if the
            window reaches from there to its end. With "with-gaps", a window opens at each event.
            Any events in that window make a sequence, which belongs to the opening event's bucket.
        sequence_length: The number of locations in a sequence.
        name: The new segmentation.
    """
    places, label = _places(context, graph.segments, location)
    time = graph.segments.vertex_attributes[time_attr]
    usable = bucket_of(TIME, time_window_step).is_not_null()
    unusable = ops.derive(
        ~usable | (pl.col("places") == 0), time.rows, time=time, places=ops.tally(places.src)
    )
    stays = context.drop(
        "it has no location or no finite time", graph.segments.vertex_table, unusable
    )
    time = ops.derive(
        pl.when("stays").then(TIME.cast(pl.Float64)), time.rows, time=time, stays=stays
    )
    find = _continuous if algorithm == "continuous" else _with_gaps
    visits = _visits(graph.links, places, time)
    found = find(visits, sequence_length, time_window_step, time_window_length)

    groups = ops.group([found.bucket, *found.places], keep_nulls=True)
    bucket, *route = groups.keys
    names = {str(i): ops.take(label, cast(Positions, place)) for i, place in enumerate(route)}
    start = ops.as_text(pl.col("bucket") * time_window_step, pl.Float64())
    stops = [ops.as_text(pl.col(i), label.dtype) for i in names]
    text = start + ": " + pl.concat_str(stops, separator=", ", ignore_nulls=True)
    description = {"description": ops.derive(text, bucket.rows, bucket=bucket, **names)}
    segments = standard_segments(distinct_edges(EdgeBundle(found.person, groups.members[0])))
    return graph.with_base(
        graph.base.with_segmentation(name, segments.with_vertex_attributes(description))
    )


def _places(context: Context, events: Graph, location: str) -> tuple[EdgeBundle, Attribute]:
    """Links from the events to their locations, and each location's name."""
    kind, _, name = location.partition(": ")
    if kind == "Attribute":
        places, label = segments_by(as_label(events.vertex_attributes[name], context.fetch))
        return places.parent_links, label
    places = events.segmentations[name]
    return places.parent_links, vertex_labels(places)


def _visits(attended: EdgeBundle, places: EdgeBundle, event_time: Attribute) -> _Visits:
    timed = select_edges(attended, TIME.is_not_null(), time=ops.take(event_time, attended.dst))
    attended = ops.take_edges(attended, timed)
    went, link = chain(attended, places, "visits")
    time = ops.take(event_time, ops.take(attended.dst, link))
    order = ops.sort([went.src, time], [False, False])
    return _Visits(ops.take(went.src, order), ops.take(time, order), ops.take(went.dst, order))


def _continuous(visits: _Visits, length: int, step: float, window: float) -> _Sequences:
    """Finds the sequences of successive stays. A stay is a run of visits to one place."""
    rows = visits.person.rows
    before = _ahead(rows, -1, ROW > 0)
    moved = (pl.col("src").ne_missing(pl.col("who"))) | (pl.col("dst") != pl.col("at"))
    previous = {"who": ops.take(visits.person, before), "at": ops.take(visits.place, before)}
    arrival = select_edges(EdgeBundle(visits.person, visits.place), moved, **previous)
    stays, person = arrival.rows, ops.take(visits.person, arrival)
    following = ops.take(arrival, _ahead(stays, 1, pl.col("n") > ROW + 1, n=ops.count(stays)))
    departure = ops.derive_positions(
        pl.coalesce("following", "n") - 1, stays, rows, following=following, n=ops.count(rows)
    )
    ended, own = ops.take(visits.time, departure), ops.own_positions(stays)
    first = ops.take(ops.invert(person), person)
    last = ops.take(aggregators.maximum(person, own), person)
    final = pl.min_horizontal(ROW + length - 1, LAST)
    inputs = {
        "row": own,
        "first": first,
        "last": last,
        "began": ops.take(visits.time, arrival),
        "ended": ended,
        "done": ops.take(ended, ops.derive_positions(final, stays, stays, row=own, last=last)),
    }
    low = bucket_of(pl.max_horizontal("began", pl.col("done") - window), step)
    complete = (ROW + length - 1 <= LAST) | (pl.col("first") == ROW)
    count = pl.when(complete).then(bucket_of(pl.col("ended"), step) - low + 1).clip(0)
    lowest, buckets = (ops.derive(number, stays, **inputs) for number in (low, count))
    stay, bucket = spans(lowest, buckets, "sequences")
    place = ops.take(visits.place, arrival)
    places = [ops.take(place, _ahead(stays, i, ROW + i <= LAST, last=last)) for i in range(length)]
    return _Sequences(ops.take(person, stay), bucket, [ops.take(p, stay) for p in places])


def _with_gaps(visits: _Visits, length: int, step: float, window: float) -> _Sequences:
    """Finds every choice of `length` visits, in order, in the window that opens at each visit."""
    rows = visits.person.rows
    own = ops.own_positions(rows)
    # Sort the ends of the windows in among the visits. The rank of a window's end, less the number
    # of earlier ends, is then the position of the first visit after that window.
    deadline = ops.derive(TIME + window, rows, time=visits.time)
    keys = [ops.concat([visits.person] * 2), ops.concat([deadline, visits.time])]
    rank = ops.invert(ops.sort(keys, [False, False]))
    rank = ops.take(rank, ops.positions_in_concat([rows, rows], 0))
    stop = ops.derive(pl.col("rank") - ROW, rows, rank=rank, row=own)
    opening, start = own, ops.row_numbers(rows)
    places: list[Positions] = []
    for left in reversed(range(length)):
        choices = (pl.col("stop") - left - ROW).clip(0)
        count = ops.derive(choices, start.rows, stop=ops.take(stop, opening), row=start)
        origin, picked = spans(start, count, "sequences", rows)
        opening, start = ops.take(opening, origin), ops.derive(ROW + 1, picked.rows, row=picked)
        places = [ops.take(place, origin) for place in places]
        places.append(ops.take(visits.place, cast(Positions, picked)))
    bucket = ops.derive(bucket_of(TIME, step), rows, time=visits.time)
    return _Sequences(ops.take(visits.person, opening), ops.take(bucket, opening), places)


def _ahead(rows: VertexSet, steps: int, exists: pl.Expr, **inputs: Attribute) -> Positions:
    """For each row, the position `steps` rows later, or null where `exists` is false."""
    target = pl.when(exists).then(ROW + steps)
    return ops.derive_positions(target, rows, rows, row=ops.own_positions(rows), **inputs)
