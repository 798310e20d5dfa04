"""LynxKite's airline tutorial, with the results that LynxKite's own tests expect."""

import networkx as nx
import polars as pl
import pytest

from tests.graphs import edge_list, segments, values

REGION = """case tz_name_most_common
    when 'America/New_York' then 'Americas'
    when 'Asia/Calcutta' then 'South-Asia/East-Africa'
    when 'Asia/Chongqing' then 'China/East-Asia'
    else 'Europe/West-Africa' end"""
REGIONS = [(i, "Americas") for i in (49, 100, 146, 156, 178, 193)] + [
    (i, "Europe/West-Africa") for i in (210, 287, 302, 340)
]
FIRST_ROUTES = [(49, i) for i in (100, 146, 156, 178, 193, 507, 3462, 3469, 3484, 3494)]


@pytest.fixture
def flights(ws, reference_data):
    airports, routes = (
        ws.import_csv(reference_data / "flight-routes" / f"{name}.csv", missing_values=[])
        # LynxKite takes `\N` for one more airline, where we would take it for a missing number.
        for name in ("airports", "routes")
    )
    return airports.use_table_as_vertices().use_table_as_edges(
        routes, attr="airportID", src="src_airportID", dst="dst_airportID"
    )


def test_the_published_results(flights, tmp_path):
    assert flights.counts() == {"vertices": 8107, "edges": 67202}
    aggregate = {
        "airlineID": ["set", "count_distinct"],
        "src_airportID": ["most_common"],
        "dst_airportID": ["most_common"],
    }
    busy = (
        flights.bundle_vertex_attributes_into_a_vector(
            output="position", elements=["lat", "longitude"]
        )
        .merge_parallel_edges(aggregate=aggregate)
        .filter_by_attributes(edge={"airlineID_count_distinct": ">1"})
        .compute_degree(direction="all neighbors")
        .filter_by_attributes(vertex={"degree": ">15"})
    )
    assert busy.counts() == {"vertices": 262, "edges": 7743}

    clustered = busy.find_connected_components().find_modular_clustering(
        weights="airlineID_count_distinct"
    )
    clusters = segments(clustered, "modular_clusters", "airportID")
    weights = values(busy, "airlineID_count_distinct", "edge_attributes")
    reference = nx.MultiGraph(
        (*edge, {"weight": w})
        for edge, w in zip(edge_list(busy, "airportID"), weights, strict=True)
    )
    [modularity] = values(clustered, "modularity", "modular_clusters.graph_attributes")
    assert (len(clusters), sum(map(len, clusters))) == (4, 262)
    assert modularity == pytest.approx(nx.community.modularity(reference, clusters))
    assert round(modularity, 2) >= 0.54

    on_clusters = {"apply_to_graph": ".modular_clusters"}
    named = (
        clustered.aggregate_to_segmentation(aggregate={"tz_name": ["most_common"]}, **on_clusters)
        .derive_vertex_attribute(output="segment_name", expr=REGION, **on_clusters)
        .aggregate_from_segmentation(aggregate={"segment_name": ["most_common"]}, **on_clusters)
        .rename_vertex_attributes(
            change={"modular_clusters_segment_name_most_common": "segment_name"}
        )
    )
    regions = named.sql(
        "select cast(airportID as int), segment_name from vertices order by airportID limit 10"
    )
    assert regions.to_polars().rows() == REGIONS
    routes = named.sql(
        "select cast(dst_airportID_most_common as int), cast(src_airportID_most_common as int) "
        "from `edge_attributes` "
        "order by `dst_airportID_most_common`*100000+`src_airportID_most_common` limit 10"
    )
    routes.export_to_csv(path=tmp_path / "routes.csv").compute()
    assert pl.read_csv(tmp_path / "routes.csv").rows() == FIRST_ROUTES
    drawn = named.graph_visualization(geo_coordinates="position", color="segment_name")
    assert (drawn.to_polars().height, drawn.to_polars("edges").height) == (262, 7743)


@pytest.mark.parametrize("engine", ["local"], indirect=True)
def test_pagerank_agrees_with_networkx(flights, reference_data):
    folder = reference_data / "flight-routes"
    reference = nx.MultiDiGraph(
        pl.read_csv(folder / "routes.csv")["src_airportID", "dst_airportID"].rows()
    )
    reference.add_nodes_from(pl.read_csv(folder / "airports.csv")["airportID"])
    expected = nx.pagerank(reference, tol=1e-18, max_iter=1000)
    ranks = dict(flights.compute_pagerank().to_polars(columns=["airportID", "page_rank"]).rows())
    assert ranks == pytest.approx({v: rank * 8107 for v, rank in expected.items()}, rel=0, abs=1e-9)
