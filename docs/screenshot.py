"""Takes the README's picture in a real JupyterLab. Run as `python -m docs.screenshot`."""

import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

from tests.browser import gestures
from tests.browser.jupyter import jupyter_in

CELL = """import kiteboxes as kb
ws = kb.Workspace()
airports = ws.import_csv("airports.csv").use_table_as_vertices()
(
    airports.use_table_as_edges(
        ws.import_csv("routes.csv.gz"), attr="AirportID", src="SourceID", dst="DestinationID")
    .compute_pagerank(damping=0.85)
    .filter_by_attributes(vertex={"page_rank": ">0.3", "Longitude": "(-130,-67)"})
    .find_communities_with_the_louvain_method()
    .bundle_vertex_attributes_into_a_vector(output="position", elements=["Latitude", "Longitude"])
    .graph_visualization(
        geo_coordinates="position", label="IATA", size="page_rank", color=".communities")
)
ws.tidy()
ws"""

with tempfile.TemporaryDirectory() as folder, jupyter_in(Path(folder)) as jupyter:
    for name in ("airports.csv", "routes.csv.gz"):
        shutil.copy(files("bokeh_sampledata") / "_data" / name, folder)
    page = jupyter.open([CELL], height=1600)
    gestures.output(page, "graph_visualization_1").click()
    gestures.wait_until_drawn(page, "cy.edges().length")
    gestures.select(page, "compute_pagerank_1")
    page.wait_for_timeout(1500)
    page.locator(".kb-editor").screenshot(path=Path(__file__).with_name("editor.png"))
