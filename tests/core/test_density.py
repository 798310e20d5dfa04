"""The density picture, against brute force."""

import io
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread

import kiteboxes as kb
from kiteboxes import operations as ops
from kiteboxes.engine.density import density_picture, drawing_extent
from kiteboxes.kernels.drawing.density import canvas, index, lines, tracing, vertices
from kiteboxes.kernels.drawing.viewport import Viewport
from kiteboxes.operations.density import Condition, Drawing
from tests.drawing_inputs import drawing_of, graph_of

VIEW = Viewport(0.5, 0.5, 150, 160, 120)
RED, BLUE = 0xFF0000, 0x0000FF


def random_graph(size, edges, seed=0):
    random = np.random.default_rng(seed)
    return random.random((size, 2)) * 1.6 - 0.3, *random.integers(0, size, (2, edges))


def colors(values):
    return pl.Series(values, dtype=pl.UInt32)


def pixels(picture):
    return imread(io.BytesIO(picture.png))


def ink_of(xy, src, dst, viewport, threshold, cell=2):
    """The weight and the red of traced and swept lines, in pixels of length."""
    color = colors(np.where(np.arange(len(xy)) % 2, RED, BLUE))
    points = index.place(
        pl.DataFrame({"position": xy.tolist(), "importance": 0, "color": color}), False
    )
    edges = pl.DataFrame({"src": src, "dst": dst}).cast(pl.UInt32)
    part = index.index_edges(points, edges, 0, len(src), False)
    own = canvas.canvas_of(points, viewport)
    plan = lines.plan([lines.survey(part, vertices.ALL_SHOWN, own)], 1, own)
    plan = plan._replace(threshold=threshold, cell=cell, weights=np.full(256, lines.FULL))
    ink = lines.draw(part, vertices.ALL_SHOWN, own, plan)
    spread = ink.swept.repeat(cell, 0).repeat(cell, 1)[: own.height, : own.width] / cell
    both = (ink.traced / tracing.SUBPIXELS + spread) / lines.FULL
    return both[own.margin : -own.margin, own.margin : -own.margin, :2] / (1, 255)


def brute_ink(xy, src, dst, viewport, steps=700):
    """Walks along each edge in tiny steps."""
    width, height = viewport.pixels
    at = (xy - (viewport.x, viewport.y)) * viewport.scale * viewport.ratio + (width / 2, height / 2)
    along = (np.arange(steps) + 0.5)[:, None, None] / steps
    x, y = (at[src] + along * (at[dst] - at[src])).reshape(-1, 2).T
    length = np.hypot(*(at[dst] - at[src]).T) / steps
    bins = range(height + 1), range(width + 1)
    weights = length, length * (src % 2 + dst % 2) / 2
    return np.dstack([np.histogram2d(y, x, bins, weights=np.tile(w, steps))[0] for w in weights])


def in_blocks(ink, side):
    return ink.reshape(len(ink) // side, side, -1, side, 2).sum(axis=(1, 3))


@pytest.mark.parametrize(
    ("threshold", "cell", "side", "error"),
    [(np.inf, 2, 4, 0.05), (0.0, 2, 8, 0.07), (0.0, 3, 10, 0.07), (2.0, 2, 8, 0.07)],
    ids=["traced", "swept", "swept coarsely", "mixed"],
)
@pytest.mark.parametrize("viewport", [VIEW, Viewport(0.3, 0.6, 200, 60, 80, 2)])
def test_lines_leave_their_length_in_ink(viewport, threshold, cell, side, error):
    graph = random_graph(600, 1500)
    drawn, expected = ink_of(*graph, viewport, threshold, cell), brute_ink(*graph, viewport)
    # A swept line is spread over whole cells, so a little of it falls outside so small a picture.
    lost = 0.01 if threshold == np.inf else 0.015 * cell
    assert drawn.sum(axis=(0, 1)) == pytest.approx(expected.sum(axis=(0, 1)), rel=lost)
    difference = np.abs(in_blocks(drawn - expected, side)).sum(axis=(0, 1))
    assert (difference < error * expected.sum(axis=(0, 1))).all()


def test_a_million_parallel_edges_all_count():
    xy, count = np.array([[0.2, 0.2], [0.7, 0.7], [0.0, 0.0], [0.5, 0.5]]), 1_000_000
    ink = ink_of(xy, np.full(count, 1), np.full(count, 3), VIEW, 0.0)
    assert ink.sum(axis=(0, 1)) == pytest.approx(count * 0.2 * 2**0.5 * 150, rel=0.01)


def test_a_lone_edge_beside_a_crowd_is_sharp(local_engine):
    xy, src, dst = random_graph(2000, 300_000)
    xy = np.r_[xy * (1, 0.3), [[0, 0.7 + 1 / 300], [1, 0.7 + 1 / 300]]]
    drawing = drawing_of(xy.tolist(), np.r_[src, 2000], np.r_[dst, 2001])
    alpha = pixels(density_picture(local_engine, drawing, VIEW))[:60, 80, 3]
    assert np.flatnonzero(alpha > 0.02).tolist() == [29]


def where(mask):
    return Condition(kb.Table.of(shown=mask), pl.col("shown"))


def test_any_partitions_give_the_same_picture(engine):
    xy, src, dst = random_graph(500, 150_000)
    drawing = drawing_of(xy.tolist(), src, dst, vertex_color=colors(np.arange(500) * 33_000))
    mask = ops.derive(
        pl.col("i") % 9 > 0, drawing.edges.rows, i=ops.row_numbers(drawing.edges.rows)
    )
    drawing = replace(drawing, edge_condition=where(mask))
    here, there = (
        density_picture(each, drawing, replace(VIEW, ratio=2), most_vertices=40)
        for each in (engine, kb.Engine(partitions=3, disk_limit=0))
    )
    assert here.png == there.png
    assert here.vertices.equals(there.vertices)
    assert here.edges.equals(there.edges)


def test_masks_show_and_count_what_a_filter_would(engine):
    xy, src, dst = random_graph(200, 900)
    xy[:3] = [[np.nan, 0], [0, np.inf], [-np.inf, np.nan]]
    position = [*xy[:-2].tolist(), None, [1.0]]
    placed = np.isin(range(200), range(3, 198))
    shown, own = np.arange(200) % 4 > 0, np.arange(900) % 3 > 0
    masks = {"shown": [True if s else None for s in shown]}, {"shown": own}
    points, edges, bundle = graph_of(position, src, dst, *masks)
    conditions = {
        "vertex_condition": where(points["shown"]),
        "edge_condition": where(edges["shown"]),
    }
    picture = density_picture(engine, Drawing(points["position"], bundle, **conditions), VIEW)
    shown &= placed
    in_view = shown & (np.abs(xy - 0.5) * 150 <= (80, 60)).all(axis=1)
    stays = own & shown[src] & shown[dst]
    assert sorted(picture.vertices["row"]) == np.flatnonzero(in_view).tolist()
    assert picture.vertices["x", "y"].to_numpy().tolist() == xy[picture.vertices["row"]].tolist()
    assert picture.vertices_in_view == in_view.sum()
    assert picture.edges_in_view == (stays & (in_view[src] | in_view[dst])).sum()
    assert drawing_extent(engine, Drawing(points["position"], bundle)).unplaced == 5
    among, rows = stays & in_view[src] & in_view[dst], picture.vertices["row"]
    found = {(rows[a], rows[b]): count for _, a, b, count in picture.edges.rows()}
    assert found == Counter(zip(src[among], dst[among], strict=True))
    assert picture.edges_among == among.sum()
    kept = [p if s else None for p, s in zip(position, shown, strict=True)]
    filtered = density_picture(engine, drawing_of(kept, src[stays], dst[stays]), VIEW)
    assert np.abs(pixels(picture) - pixels(filtered))[..., 3].max() < 0.03


def test_edges_can_go_unlisted_until_all_vertices_in_view_are_picked(local_engine):
    drawing = drawing_of([[0.2, 0.2], [0.5, 0.8], [0.8, 0.2]], [0, 1, 2], [1, 2, 0])
    listed = [
        density_picture(local_engine, drawing, VIEW, most_vertices=most, edges_in_a_crowd=wanted)
        for most, wanted in [(2, True), (2, False), (3, False)]
    ]
    assert [picture.edges.height for picture in listed] == [1, 0, 3]


def test_equally_important_vertices_are_picked_from_all_over(local_engine):
    xy = np.column_stack(np.divmod(np.arange(2500), 50)) / 50
    view = Viewport(0.5, 0.5, 800, 900, 900)
    picked = density_picture(local_engine, drawing_of(xy.tolist(), [], []), view).vertices
    assert np.histogram(picked["x"], 5, (0, 1))[0].max() < 90


def test_lines_are_traced_only_where_they_can_be_told_apart():
    xy, src, dst = random_graph(2000, 200_000)
    sparse, crowded = (
        ink_of(xy, src[:count], dst[:count], VIEW, np.inf) for count in (200, 200_000)
    )
    assert np.array_equal(sparse, ink_of(xy, src[:200], dst[:200], VIEW, np.inf, cell=3))
    assert not np.allclose(crowded, ink_of(xy, src, dst, VIEW, np.inf, cell=3))


def test_each_region_has_important_vertices(local_engine):
    xy = np.random.default_rng(0).random((3000, 2))
    importance = -np.hypot(*xy.T)
    drawing = drawing_of(xy.tolist(), [], [], importance=importance)
    view = Viewport(0.5, 0.5, 512, 512, 512)
    rows = density_picture(local_engine, drawing, view, most_vertices=64).vertices["row"].to_numpy()
    ranked = np.argsort(-importance)
    assert len(rows) == 64
    assert (np.diff(importance[rows]) < 0).all()
    assert rows[:6].tolist() == ranked[:6].tolist()
    _, best = np.unique((xy[ranked] * 4).astype(int), axis=0, return_index=True)
    assert set(ranked[best]) <= set(rows)
    far = density_picture(local_engine, drawing, replace(view, x=9), keep=[ranked[9], ranked[2]])
    assert far.vertices["row"].to_list() == [ranked[2], ranked[9]]
    assert far.vertices_in_view == 0
    assert not pixels(far).any()


@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("ratio", [1, 1.5, 2])
def test_colors_are_where_their_vertices_and_edges_are(local_engine, ratio, dark):
    xy = [[0.1, 0.8], [0.9, 0.2]]
    drawing = drawing_of(
        xy, [0], [1], vertex_color=colors([RED, BLUE]), edge_color=colors([0xFF00])
    )
    rgba = pixels(density_picture(local_engine, drawing, replace(VIEW, ratio=ratio), dark=dark))
    assert rgba.shape == (120 * ratio, 160 * ratio, 4)
    for (column, row), channel in ((20, 15), 0), ((80, 60), 1), ((140, 105), 2):
        pixel = rgba[int(row * ratio), int(column * ratio)]
        assert pixel[channel] > 0.85
        assert np.delete(pixel[:3], channel).max() < 0.3 < pixel[3]
    assert not rgba[:10, 100:].any()


def test_a_giant_hub_leaves_the_rest_visible(local_engine):
    leaves = np.random.default_rng(0).normal((0.2, 0.5), 0.02, (100_000, 2))
    xy = [[0.8, 0.2], [0.8, 0.8], *leaves.tolist()]
    drawing = drawing_of(xy, [0, *[2] * 99_999], [1, *range(3, 100_002)])
    assert pixels(density_picture(local_engine, drawing, VIEW))[60, 123:127, 3].sum() > 0.06


@pytest.mark.parametrize(
    "xy",
    [[], [None], [[3, 3]] * 2, [[-1.7e308, 0], [1.7e308, 1]], [[0, 0], [1, 1], [2, 0], [1e200, 5]]],
)
def test_odd_positions_give_a_picture(local_engine, xy):
    xy = [p and list(map(float, p)) for p in xy]
    drawing = drawing_of(xy, range(len(xy)), range(len(xy))[::-1])
    view = drawing_extent(local_engine, drawing).viewport(90, 60)
    picture = density_picture(local_engine, drawing, view)
    assert picture.vertices_in_view == sum(p is not None for p in xy)
    assert pixels(picture).any() == any(xy)
    for scale in 1e-300, 1e-9, 1e17, 1e300:
        zoomed = density_picture(local_engine, drawing, replace(view, scale=scale), most_vertices=1)
        assert pixels(zoomed).shape == (60, 90, 4)


def test_a_route_crosses_the_pacific_by_the_north(local_engine):
    drawing = drawing_of([[35.6, 139.8], [37.6, -122.4]], [0], [1], on_map=True)
    assert drawing_extent(local_engine, drawing).meridian == -171
    alpha = pixels(density_picture(local_engine, drawing, Viewport(0, 50, 1, 120, 60)))[:, 60, 3]
    # The great circle peaks at 48.5 degrees north, which is 55.6 on the map.
    assert alpha.argmax() == 24


def test_pictures_leave_nothing_in_the_caches(tmp_path):
    engine, (xy, src, dst) = kb.Engine(cache=tmp_path), random_graph(50, 100)
    drawing = drawing_of(xy.tolist(), src, dst)
    sizes = set()
    for scale in 100, 200, 300:
        density_picture(engine, drawing, replace(VIEW, scale=scale))
        engine.store.flush()
        sizes.add((engine.memory.size, len(list(tmp_path.rglob("*")))))
    assert len(sizes) == 1


@pytest.mark.parametrize("change", [{"scale": 0}, {"x": np.nan}, {"ratio": 500}])
def test_an_impossible_viewport_is_refused(change):
    with pytest.raises(kb.KiteboxesError, match=r"above zero|too large"):
        replace(VIEW, **change)


def test_rows_are_fetched_in_the_order_asked(engine):
    points, _, _ = graph_of([None] * 9, [], [], {"name": list("abcdefghi")})
    assert engine.rows(points, [8, 0, 3, 8])["name"].to_list() == list("iadi")
    assert engine.rows(points, []).schema == points.schema
