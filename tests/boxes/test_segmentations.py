"""Building and using segmentations, against LynxKite's results, brute force and NetworkX."""

import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kiteboxes.errors import KiteboxesError
from kiteboxes.kernels.columns.spans import BATCH, spread
from tests.graphs import edge_list, graph, segments, table, values
from tests.segmented import example_components, links_of, segmented, segmented_graphs

few = settings(max_examples=6)


def test_segment_by_numeric_attribute(ws):
    result = ws.create_example_graph().segment_by_numeric_attribute(
        attr="age", interval_size=20, overlap=True
    )
    assert result.to_polars("bucketing.vertices", columns=["bottom", "top", "size"]).rows() == [
        (-10, 10, 1),
        (0, 20, 2),
        (10, 30, 2),
        (20, 40, 1),
        (40, 60, 1),
        (50, 70, 1),
    ]


def test_integers_are_bucketed_exactly(local_ws):
    ids = graph(local_ws, 4, [], {"x": [2**60 + 1, 2**60 + 2, -1, None]})
    result = ids.segment_by_numeric_attribute(attr="x", interval_size=2)
    assert values(result, "bottom", "bucketing.vertices") == [-2, 2**60, 2**60 + 2]
    assert result.dropped() == {}


def test_values_without_a_bucket_are_reported(partitioned_ws):
    odd = graph(partitioned_ws, 5, [], {"x": [math.nan, math.inf, 1e300, None, -0.5]})
    result = odd.segment_by_numeric_attribute(attr="x", interval_size=1)
    assert segments(result, "bucketing") == [[4]]
    assert [frame["id"].to_list() for frame in result.dropped().values()] == [[0, 1, 2]]


def test_segment_by_interval(ws):
    ranges = graph(ws, 4, [], {"a": [-1.0, 10, 7, 3], "b": [10.0, 25, 6, None]})
    result = ranges.segment_by_interval(begin_attr="a", end_attr="b", interval_size=10)
    assert links_of(result, "bucketing", "bottom") == [(0, -10), (0, 0), (0, 10), (1, 10), (1, 20)]
    assert [frame["id"].to_list() for frame in result.dropped().values()] == [[2]]


def test_combine_segments_by_text_and_by_vector(ws):
    attributes = {
        "city": ["b", "a", "b", None],
        "tags": [["x", "y", "x"], None, ["y", None], ["x"]],
    }
    both = (
        graph(ws, 4, [], attributes)
        .segment_by_string_attribute(attr="city", name="c")
        .segment_by_vector_attribute(attr="tags", name="t")
    )
    result = both.combine_segmentations(segmentations=["c", "t"])
    columns = ["c_city", "c_size", "t_tags", "t_size", "size"]
    assert result.to_polars("combined.vertices", columns=columns).rows() == [
        ("b", 2, "x", 3, 1),
        ("b", 2, "y", 2, 2),
    ]
    assert links_of(result, "combined") == [(0, 0), (0, 1), (2, 1)]
    with pytest.raises(KiteboxesError, match="at least two"):
        both.combine_segmentations(segmentations=["c", "c"])


def test_use_table_as_segmentation(ws):
    rows = table(ws, {"who": ["1", "0", "9", "1"], "club": [20, 20, 30, None]})
    result = graph(ws, 3, []).use_table_as_segmentation(
        rows, base_id_attr="id", base_id_column="who", seg_id_column="club", name="s"
    )
    assert links_of(result, "s", "club") == [(1, 20), (0, 20)]
    assert values(result, "size", "s.vertices") == [2, 0]
    assert {reason: frame.rows() for reason, frame in result.dropped().items()} == {
        "it matches no vertex": [("9", 30)],
        "it matches no segment": [("1", None)],
    }


def test_linking_another_graph(ws):
    other = graph(ws, 3, [], {"key": ["7", "7", None], "size": [5, 5, 5]})
    base = graph(ws, 3, [], {"key": [7, None, 7]}).use_other_graph_as_segmentation(other, name="s")
    assert links_of(base, "s") == []
    matched = base.define_segmentation_links_from_matching_attributes(
        base_id_attr="key", seg_id_attr="key"
    )
    assert links_of(matched, "s") == [(0, 0), (0, 1), (2, 0), (2, 1)]
    assert values(matched, "size", "s.vertices") == [5, 5, 5]
    listed = base.use_table_as_segmentation_links(
        table(ws, {"v": [2, 2, 5], "s": [1, 1, 0]}),
        base_id_attr="id",
        base_id_column="v",
        seg_id_attr="id",
        seg_id_column="s",
    )
    assert links_of(listed, "s") == [(2, 1), (2, 1)]
    assert links_of(listed.merge_parallel_segmentation_links(), "s") == [(2, 1)]


def test_make_all_segments_empty(ws):
    cc = example_components(ws)
    assert links_of(cc.make_all_segments_empty(), "cc") == []
    assert values(cc.make_all_segments_empty(), "size", "cc.vertices") == [0, 0, 0]
    assert values(cc.make_all_segments_empty(update_size=False), "size", "cc.vertices") == [2, 1, 1]


def test_grow_segmentation(ws):
    grown = ws.create_example_graph().use_base_graph_as_segmentation(name="s").grow_segmentation()
    assert segments(grown, "s") == [["0", "1", "2"], ["0", "1", "2"], ["2"], ["3"]]


@few
@given(segmented_graphs())
def test_grow_in_each_direction(local_ws, case):
    _, edges, _, links = case
    out, into = set(edges), {(b, a) for a, b in edges}
    steps = {"out-": out, "in-": into, "all ": out | into, "symmetric ": out & into}
    for word, step in steps.items():
        grown = segmented(local_ws, *case).grow_segmentation(direction=f"{word}neighbors")
        gained = {(b, s) for a, b in step for member, s in links if member == a}
        assert links_of(grown, "s") == sorted({*links, *gained})


def test_pull_segmentation_one_level_up(ws):
    nested = example_components(ws).segment_by_string_attribute(
        apply_to_graph=".cc", attr="size", name="alike"
    )
    pulled = nested.pull_segmentation_one_level_up(apply_to_graph=".cc.alike")
    assert segments(pulled, "alike") == [["0", "1"], ["2", "3"]]
    assert segments(pulled, "cc.alike") == [[0], [1, 2]]
    with pytest.raises(KiteboxesError, match="at the top already"):
        nested.pull_segmentation_one_level_up(apply_to_graph=".cc")


def test_copy_edges_up_and_down(ws):
    base = segmented(ws, 3, [(0, 2), (2, 1)], 2, [(0, 0), (1, 0), (2, 1)], edge={"w": [5, 6]})
    up = base.copy_edges_to_segmentation()
    columns = ["src_id", "dst_id", "edge_w"]
    assert up.to_polars("s.edges", columns=columns).rows() == [(0, 1, 5), (1, 0, 6)]
    down = up.copy_edges_to_base_graph().to_polars("edges", columns=columns)
    assert down.rows() == [(0, 2, 5), (1, 2, 5), (2, 0, 6), (2, 1, 6)]


@few
@given(segmented_graphs())
def test_edges_from_links(local_ws, case):
    _, edges, _, links = case
    base, pairs = segmented(local_ws, *case), list(itertools.product(links, links))
    copied = base.copy_edges_to_segmentation().to_polars("s.edges", columns=["src_id", "dst_id"])
    assert copied.rows() == [(s, t) for e in edges for (u, s), (v, t) in pairs if (u, v) == e]

    together = base.create_edges_from_co_occurrence(loops=False)
    found = together.to_polars("edges", columns=["src_id", "dst_id", "edge_s_id"]).rows()
    assert sorted(found) == sorted((u, v, s) for (u, s), (v, t) in pairs if s == t and u != v)

    shared = Counter((u, v) for (u, s), (v, t) in set(pairs) if s == t)
    sampled = base.sample_edges_from_co_occurrence(probability=1)
    found = sampled.to_polars("edges", columns=["src_id", "dst_id", "edge_multiplicity"]).rows()
    assert sorted(found) == sorted((*pair, n) for pair, n in shared.items())

    overlap = Counter((s, t) for (u, s), (v, t) in set(pairs) if u == v and s != t)
    overlaps = base.create_edges_from_set_overlaps(min_overlap=2)
    found = overlaps.to_polars("s.edges", columns=["src_id", "dst_id", "edge_Overlap size"]).rows()
    assert sorted(found) == sorted((*pair, n) for pair, n in overlap.items() if n >= 2)


def test_co_occurrence(ws):
    result = example_components(ws).create_edges_from_co_occurrence()
    assert ["".join(edge) for edge in edge_list(result)] == ["00", "01", "10", "11", "22", "33"]


def test_set_overlaps(ws):
    links = [(0, 0), (1, 0), (0, 1), (1, 1), (1, 2)]
    result = segmented(ws, 2, [], 3, links).create_edges_from_set_overlaps(min_overlap=2)
    assert values(result, "Overlap size", "s.edge_attributes") == [2, 2]


def test_a_huge_segment_can_be_sampled(local_ws):
    size = 300_000
    crowd = graph(local_ws, size, [], {"x": [1] * size}).segment_by_string_attribute(attr="x")
    sampled = crowd.sample_edges_from_co_occurrence(probability=1e-7)
    assert sampled.counts()["edges"] == pytest.approx(9000, abs=400)


def test_sampling_favors_no_pair_and_repeats(ws, local_ws):
    links = [*((v, 0) for v in range(80)), *((v, s) for v in range(40) for s in (1, 2))]

    def sample(workspace, **options):
        sampled = segmented(workspace, 80, [], 3, links).sample_edges_from_co_occurrence(**options)
        return sampled.to_polars("edges", columns=["src_id", "dst_id", "edge_multiplicity"]).rows()

    found = sample(ws, probability=0.25, seed=-1)
    assert all(n == (3 if max(u, v) < 40 else 1) for u, v, n in found)
    assert len(set(found)) == len(found)
    assert Counter(n for *_, n in found) == pytest.approx({1: 1200, 3: 400}, rel=0.12)
    assert found == sample(local_ws, probability=0.25, seed=-1)
    assert found != sample(local_ws, probability=0.25, seed=2)
    assert sample(local_ws, probability=0) == []


def test_projection(ws):
    saw = graph(ws, 5, [(0, 3), (0, 3), (1, 3), (0, 4), (1, 4), (2, 4)])
    columns = ["src_id", "dst_id", "edge_weight"]
    people = saw.project_bipartite_graph(both_ways=False)
    assert people.to_polars("edges", columns=columns).rows() == [(0, 1, 2), (0, 2, 1), (1, 2, 1)]
    films = saw.project_bipartite_graph(onto="destinations", min_shared=2)
    assert values(films, "id") == [3, 4]
    assert films.to_polars("edges", columns=columns).rows() == [(3, 4, 2), (4, 3, 2)]


@pytest.mark.parametrize(
    ("weighting", "project"),
    [
        ("count", nx.bipartite.weighted_projected_graph),
        ("jaccard", nx.bipartite.overlap_weighted_projected_graph),
        ("collaboration", nx.bipartite.collaboration_weighted_projected_graph),
    ],
)
def test_projection_by_side(partitioned_ws, weighting, project):
    edges = list(nx.gnm_random_graph(14, 50, seed=1, directed=True).edges)
    across = nx.Graph([(a, b) for a, b in edges if a % 2 != b % 2])
    across.add_nodes_from(range(15))
    ours = graph(partitioned_ws, 15, edges, {"odd": [v % 2 for v in range(15)]})
    result = ours.project_bipartite_graph(side="odd", value=0, weighting=weighting)
    found = dict(zip(edge_list(result), values(result, "weight", "edge_attributes"), strict=True))
    expected = project(across, range(0, 15, 2)).to_directed()
    assert found == pytest.approx(nx.get_edge_attributes(expected, "weight"))
    assert values(result, "id") == list(range(0, 15, 2))
    assert [len(rows) for rows in result.dropped().values()] == [
        sum(a % 2 == b % 2 for a, b in edges)
    ]


def test_predict_from_communities(ws):
    links = [(0, 0), (1, 0), (3, 0), (1, 1), (2, 1), (3, 1), (2, 2), (4, 2)]
    base = segmented(ws, 5, [], 3, links, vertex={"x": [10, 20, 22, None, None]})
    result = base.predict_from_communities(attribute="x", segmentation="s", minimal_samples=2)
    assert values(result, "x_prediction") == [15, 21, 21, 21, None]


def continuous(events, length, step, window):
    stays = [list(stay) for _, stay in itertools.groupby(events, key=lambda event: event[1])]
    for i in range(max(len(stays) - length + 1, 1) if stays else 0):
        run = stays[i : i + length]
        earliest = max(run[0][0][0], run[-1][-1][0] - window)
        for bucket in range(earliest // step, run[0][-1][0] // step + 1):
            yield bucket, [stay[0][1] for stay in run]


def with_gaps(events, length, step, window):
    for i, (opens, _) in enumerate(events):
        inside = [place for time, place in events[i:] if time < opens + window]
        for places in itertools.combinations(inside, length):
            yield opens // step, places


def check_event_sequences(ws, events, links, algorithm, length):
    frame = pl.DataFrame(events, {"time": pl.Int64, "place": pl.String}, orient="row")
    people = segmented(ws, 3, [], len(events), links, segment=frame.to_dict())
    result = people.segment_by_event_sequence(
        location="Attribute: place",
        time_attr="time",
        time_window_step=3,
        time_window_length=7,
        algorithm=algorithm,
        sequence_length=length,
    )
    expected = set()
    for person in range(3):
        own = [events[e] for p, e in links if p == person and None not in events[e]]
        own.sort(key=lambda event: event[0])
        find = continuous if algorithm == "continuous" else with_gaps
        expected |= {(person, f"{b * 3}: {', '.join(p)}") for b, p in find(own, length, 3, 7)}
    assert sorted(links_of(result, "event_sequences", "description")) == sorted(expected)
    assert sum(map(len, result.dropped().values())) == sum(None in event for event in events)


@pytest.mark.parametrize("algorithm", ["continuous", "with-gaps"])
def test_event_sequences(ws, algorithm):
    events = [(0, "a"), (4, "a"), (6, "b"), (9, "a"), (None, "b"), (5, None)]
    links = [*((0, e) for e in range(6)), (1, 2), (1, 1), (2, 3)]
    check_event_sequences(ws, events, links, algorithm, 2)


@pytest.mark.parametrize("algorithm", ["continuous", "with-gaps"])
@few
@given(
    st.lists(st.tuples(st.integers(-4, 12), st.sampled_from("abc")), min_size=8, max_size=8),
    st.just([]) | st.lists(st.tuples(st.integers(0, 2), st.integers(0, 7)), min_size=12),
    st.integers(1, 3),
)
def test_event_sequences_by_brute_force(local_ws, algorithm, events, links, length):
    check_event_sequences(local_ws, events, links, algorithm, length)


def test_event_locations_from_a_segmentation(local_ws):
    events = {"time": [1, 2], "place": ["z", "y"]}
    result = (
        segmented(local_ws, 1, [], 2, [(0, 0), (0, 1)], segment=events)
        .segment_by_string_attribute(apply_to_graph=".s", attr="place", name="places")
        .segment_by_event_sequence(
            apply_to_graph=".s",
            location="Segmentation: places",
            time_attr="time",
            time_window_step=10,
            time_window_length=10,
        )
    )
    assert links_of(result, "event_sequences", "description") == [(0, "0: 1, 0")]


def test_spans_across_batches():
    starts, lengths = np.arange(2 * BATCH + 5) % 7 - 3, np.arange(2 * BATCH + 5) % 3
    spans = enumerate(zip(starts.tolist(), lengths.tolist(), strict=True))
    expected = [[i, start + k] for i, (start, length) in spans for k in range(length)]
    assert np.column_stack(spread(starts, lengths, "rows")).tolist() == expected
