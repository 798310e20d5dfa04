# Made by docs/generate.py from the box declarations. Edit those, and run it again.
from os import PathLike
from typing import Any, Literal

from kiteboxes.workspace.handle import Handle

class WorkspaceBoxes:
    def attribute_parameter(self, *, name: str, picks: Literal['vertex attribute', 'edge attribute', 'column', 'segmentation'] = 'vertex attribute', value: str, help: str = '') -> Handle:
        """A workspace parameter that names something in the first input of a custom box. """
    def box_input(self, *, name: str = 'input', takes: Literal['graph', 'table', 'any'] = 'any') -> Handle:
        """An input plug of this workspace when it is used as a custom box. """
    def checkbox_parameter(self, *, name: str, value: bool = False, help: str = '') -> Handle:
        """A workspace parameter that is true or false. See Text parameter. """
    def choice_parameter(self, *, name: str, options: list[str], value: str, help: str = '') -> Handle:
        """A workspace parameter that is one of some options. See Text parameter. """
    def comment(self, comment: str = '') -> Handle:
        """A note on the canvas. """
    def create_a_graph_with_certain_degrees(self, *, size: int = 100, degrees: list[int] = [1, 2, 3, 4], algorithm: str = 'Chung–Lu', directed: bool = False, seed: int = 0) -> Handle:
        """Makes a graph whose vertices have the given degrees. """
    def create_barabasi_albert_graph(self, *, size: int = 100, attachments_per_vertex: int = 1, connected_at_start: int = 0, directed: bool = False, seed: int = 0) -> Handle:
        """Makes a scale-free graph, in which each new vertex prefers to link to well-linked ones. """
    def create_clustered_random_graph(self, *, size: int = 100, clusters: int = 10, probability_in: float = 0.6, probability_out: float = 0.01, directed: bool = False, seed: int = 0) -> Handle:
        """Makes a graph with planted clusters, which are given in the vertex attribute `cluster`. """
    def create_dorogovtsev_mendes_random_graph(self, *, size: int = 100, directed: bool = False, seed: int = 0) -> Handle:
        """Makes a planar graph of triangles: each new vertex links to both ends of a random edge. """
    def create_erdos_renyi_graph(self, *, size: int = 100, probability: float = 0.01, seed: int = 0) -> Handle:
        """Makes a directed graph in which every possible edge is equally likely. """
    def create_example_graph(self) -> Handle:
        """Makes a tiny graph to try boxes on: four people and four relationships. """
    def create_graph_in_python(self, code: str, *, outputs: list[str] = [], seed: int = 0) -> Handle:
        """Makes a graph with Python code. """
    def create_graph_in_r(self, code: str, *, outputs: list[str] = [], seed: int = 0) -> Handle:
        """Makes a graph with R code. """
    def create_hyperbolic_random_graph(self, *, size: int = 100, avg_degree: float = 4.5, exponent: float = 3.0, temperature: float = 0.0, directed: bool = False, seed: int = 0) -> Handle:
        """Makes a scale-free graph with many triangles, from nearby points in a hyperbolic disk. """
    def create_lfr_random_graph(self, *, size: int = 100, avg_degree: int = 3, max_degree: int = 10, degree_exponent: float = 2.5, min_community: int = 5, max_community: int = 30, community_exponent: float = 1.5, avg_mixing: float = 0.2, directed: bool = False, seed: int = 0) -> Handle:
        """Makes a benchmark for community detection, with the answer in the attribute `community`. """
    def create_mocnik_random_graph(self, *, size: int = 100, dimension: int = 2, density: float = 2.5, seed: int = 0) -> Handle:
        """Makes a directed spatial graph, like a road network, from random points in a ball. """
    def create_p2p_random_graph(self, *, size: int = 100, dense_areas: int = 10, max_degree: int = 10, neighborhood_radius: float = 0.2, directed: bool = False, seed: int = 0) -> Handle:
        """Makes a graph like a peer-to-peer network, from random points with some crowded areas. """
    def create_power_law_graph(self, *, size: int = 100, exponent: float = 2.5, min_degree: int = 2, max_degree: int = 30, directed: bool = False, seed: int = 0) -> Handle:
        """Draws each vertex's degree from a power law, and links the vertices at random. """
    def create_rmat_graph(self, *, scale: int = 7, edge_factor: int = 16, a: float = 0.57, b: float = 0.19, c: float = 0.19, directed: bool = False, seed: int = 0) -> Handle:
        """Makes a graph with very uneven degrees, by default with the shape of the Graph 500 benchmark. """
    def create_vertices(self, *, size: int = 10) -> Handle:
        """Makes a graph without edges, whose vertices are numbered from 0 in the key `ordinal`. """
    def create_watts_strogatz_graph(self, *, size: int = 100, neighbors: int = 2, probability: float = 0.1, directed: bool = False, seed: int = 0) -> Handle:
        """Makes a small world: a ring with many triangles, and a few random shortcuts. """
    def file_parameter(self, *, name: str, value: str | PathLike[str], help: str = '') -> Handle:
        """A workspace parameter that is a path or URL. See Text parameter. """
    def import_arrow(self, filename: str | PathLike[str], *, imported_columns: list[str] = [], limit: int | None = None, sql: str = '') -> Handle:
        """Reads a table from Arrow files, also known as Feather, or from Arrow streams. """
    def import_avro(self, filename: str | PathLike[str], *, imported_columns: list[str] = [], limit: int | None = None, sql: str = '') -> Handle:
        """Reads a table from Avro files of records. It needs the extra `avro`. """
    def import_csv(self, filename: str | PathLike[str], *, delimiter: str = '', header: bool | None = None, columns: list[str] = [], skip_rows: int | None = None, units_row: bool | None = None, totals_row: bool | None = None, footer_rows: int | None = None, encoding: str = '', infer: bool = True, types: dict[str, Literal['text', 'integer', 'number', 'boolean', 'date', 'timestamp']] = {}, decimal: Literal['.', ','] | None = None, date_format: str = '', timestamp_format: str = '', null_value: str = '', missing_values: list[str] = ['NA', 'N/A', 'n/a', '#N/A', '<NA>', '\\N', 'NULL', 'null', 'None', 'NaN', 'nan'], quote: str = '"', escape: str = '', comment: str = '', ignore_leading_white_space: bool | None = None, ignore_trailing_white_space: bool | None = None, skip_blank_rows: bool | None = None, error_handling: Literal['FAILFAST', 'DROPMALFORMED', 'PERMISSIVE'] = 'FAILFAST', imported_columns: list[str] = [], limit: int | None = None, sql: str = '') -> Handle:
        """Reads a table from CSV or other delimited text, which may be compressed. """
    def import_dataframe(self, frame: Any, *, imported_columns: list[str] = [], limit: int | None = None, sql: str = '') -> Handle:
        """Reads a Polars, pandas, Arrow or Dask frame from the notebook. """
    def import_delta(self, filename: str | PathLike[str], *, version_as_of: int | None = None, imported_columns: list[str] = [], limit: int | None = None, sql: str = '') -> Handle:
        """Reads a version of a Delta table. """
    def import_excel(self, filename: str | PathLike[str], *, sheet: str = '', header: bool | None = None, skip_rows: int | None = None, units_row: bool | None = None, totals_row: bool | None = None, footer_rows: int | None = None, infer: bool = True, types: dict[str, Literal['text', 'integer', 'number', 'boolean', 'date', 'timestamp']] = {}, decimal: Literal['.', ','] | None = None, date_format: str = '', imported_columns: list[str] = [], limit: int | None = None, sql: str = '') -> Handle:
        """Reads a table from a sheet of an Excel or OpenDocument workbook. """
    def import_database(self, url: str, table: str, *, password_variable: str = '', version: int = 0, imported_columns: list[str] = [], limit: int | None = None, sql: str = '') -> Handle:
        """Reads a table, or the result of a query, from a database. """
    def import_from_neo4j(self, url: str, *, username: str = 'neo4j', password_variable: str = 'NEO4J_PASSWORD', database: str = '', vertex_query: str = 'MATCH (n) RETURN n', edge_query: str = 'MATCH ()-[r]->() RETURN r', parameters: dict[str, Any] = {}, key: str = '', keys: dict[str, str] = {}, element_ids: bool = False, directed: bool = True, version: int = 0) -> Handle:
        """Reads a typed graph from a Neo4j database: all of it, or what two queries return. """
    def import_graph(self, filename: str | PathLike[str], *, format: Literal['auto', 'graphml', 'gexf', 'gml', 'pajek', 'matrix_market', 'metis'] = 'auto', encoding: str = '') -> Handle:
        """Reads a graph from a GraphML, GEXF, GML, Pajek, Matrix Market or METIS file. """
    def import_graph_object(self, graph: Any) -> Handle:
        """Takes a NetworkX, igraph or NetworKit graph from the notebook. """
    def import_graph_text(self, path: str | PathLike[str], *, format: Literal['edge_list', 'adjacency'] = 'edge_list', directed: bool | None = None, edge_fields: list[str] = [], vertex_fields: list[str] = [], separator: str = '', header: bool = False, comments: list[str] = ['#', '%'], id_type: Literal['auto', 'integer', 'text'] = 'auto', encoding: str = '', parser: str = '') -> Handle:
        """Loads a graph from edge lists, adjacency lists, or lines that your own parser reads. """
    def import_gremlin_csv(self, path: list[str], *, labels: dict[str, str] = {}, directed: bool = True, id_type: Literal['auto', 'integer', 'text'] = 'auto', skip_duplicates: bool = False, delimiter: str = '', quote: str = '"', escape: str = '', encoding: str = '', error_handling: Literal['FAILFAST', 'PERMISSIVE'] = 'FAILFAST') -> Handle:
        """Reads a typed graph from CSV files in the Gremlin layout of Amazon Neptune. """
    def import_json(self, filename: str | PathLike[str], *, key: str = '', encoding: str = '', infer: bool = True, types: dict[str, Literal['text', 'integer', 'number', 'boolean', 'date', 'timestamp']] = {}, decimal: Literal['.', ','] | None = None, date_format: str = '', imported_columns: list[str] = [], limit: int | None = None, sql: str = '') -> Handle:
        """Reads a table from JSON Lines, or from a JSON list of objects. It may be compressed. """
    def import_neo4j_csv(self, path: list[str], *, labels: dict[str, str] = {}, directed: bool = True, id_type: Literal['auto', 'integer', 'text'] = 'auto', skip_duplicates: bool = False, delimiter: str = '', array_delimiter: str = ';', quote: str = '"', escape: str = '', encoding: str = '', error_handling: Literal['FAILFAST', 'PERMISSIVE'] = 'FAILFAST') -> Handle:
        """Reads a typed graph from CSV files in the layout of `neo4j-admin database import`. """
    def import_orc(self, filename: str | PathLike[str], *, imported_columns: list[str] = [], limit: int | None = None, sql: str = '') -> Handle:
        """Reads a table from ORC files. """
    def import_parquet(self, filename: str | PathLike[str], *, imported_columns: list[str] = [], limit: int | None = None, sql: str = '') -> Handle:
        """Reads a table from Parquet files. """
    def import_snapshot(self, path: str | PathLike[str]) -> Handle:
        """Reads what Save to snapshot saved. """
    def import_union_of_table_snapshots(self, paths: list[str | PathLike[str]]) -> Handle:
        """Reads the rows of several snapshots of tables, one after another. """
    def import_well_known_graph_dataset(self, *, name: Literal['Karate Club'] = 'Karate Club') -> Handle:
        """Gives Zachary's karate club: 34 members and their 78 friendships, each stored both ways. """
    def number_parameter(self, *, name: str, value: float = 0, help: str = '') -> Handle:
        """A workspace parameter that is a number. See Text parameter. """
    def run_for_each_time_window(self, two: Handle | None = None, three: Handle | None = None, four: Handle | None = None, five: Handle | None = None, *, box: str, time: str | None = None, length: str, step: str = '', start: str = '', end: str = '', keep_untimed: bool = False, start_parameter: str = '', end_parameter: str = '', settings: dict[str, Any] = {}, output: str = '', table: str = 'vertices') -> Handle:
        """Runs a custom box once for each window of time, and puts the results into one table. """
    def run_for_each_value(self, two: Handle | None = None, three: Handle | None = None, four: Handle | None = None, five: Handle | None = None, *, box: str, parameter: str, values: list[Any], settings: dict[str, Any] = {}, output: str = '', table: str = 'vertices') -> Handle:
        """Runs a custom box once for each of some values, and puts the results into one table. """
    def text_parameter(self, *, name: str, value: str = '', help: str = '') -> Handle:
        """A workspace parameter. Any box's parameter can refer to it as `$name`. """
    def untranslated_box(self, two: Handle | None = None, three: Handle | None = None, four: Handle | None = None, five: Handle | None = None, six: Handle | None = None, seven: Handle | None = None, eight: Handle | None = None, nine: Handle | None = None, ten: Handle | None = None, *, reason: str = 'It stands for a box that could not be translated. Replace it.', original: str = '') -> Handle:
        """Holds the place of a LynxKite box that could not be translated. It always fails. """
    def wizard_step(self, *, number: int = 1, title: str, description: str = '', ask: list[str] = []) -> Handle:
        """One page of the workspace's wizard. It shows the output that is wired to it, if any. """

class HandleBoxes:
    def add_constant_edge_attribute(self, *, name: str = 'weight', value: str = '1', type: Literal['number', 'String'] = 'number', apply_to_graph: str | None = None) -> Handle:
        """Gives every edge the same value. """
    def add_constant_vertex_attribute(self, *, name: str, value: str = '1', type: Literal['number', 'String'] = 'number', apply_to_graph: str | None = None) -> Handle:
        """Gives every vertex the same value. """
    def add_edges(self, table: Handle, *, src: str, dst: str, type: str | None = None, src_type: str | None = None, dst_type: str | None = None, attr: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Adds one edge per row after the graph's own, between vertices that are already there. """
    def add_graph_text(self, path: str | PathLike[str], *, format: Literal['edge_list', 'adjacency'] = 'edge_list', directed: bool | None = None, edge_fields: list[str] = [], vertex_fields: list[str] = [], separator: str = '', header: bool = False, comments: list[str] = ['#', '%'], id_type: Literal['auto', 'integer', 'text'] = 'auto', encoding: str = '', parser: str = '', apply_to_graph: str | None = None) -> Handle:
        """Loads more files into a graph, as Import graph text does, matching vertices by their key. """
    def add_popularity_x_similarity_optimized_edges(self, *, externaldegree: float = 1.5, internaldegree: float = 1.5, exponent: float = 0.6, replace: bool = False, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Adds random edges that make a scale-free graph with many triangles. """
    def add_random_edge_attribute(self, *, name: str = 'random', dist: Literal['Standard Normal', 'Standard Uniform'] = 'Standard Normal', seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Gives every edge a random number. """
    def add_random_vertex_attribute(self, *, name: str = 'random', dist: Literal['Standard Normal', 'Standard Uniform'] = 'Standard Normal', seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Gives every vertex a random number. """
    def add_rank_attribute(self, *, rankattr: str = 'ranking', keyattr: str, order: Literal['ascending', 'descending'] = 'ascending', apply_to_graph: str | None = None) -> Handle:
        """Ranks the vertices or edges 0, 1, 2, ... by an attribute. """
    def add_reversed_edges(self, *, distattr: str = '', apply_to_graph: str | None = None) -> Handle:
        """Adds a reversed copy of every edge, with the same attributes, after the originals. """
    def add_vertices(self, table: Handle, *, key: str | None = None, type: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Adds one vertex per row after the graph's own, with one attribute per column. """
    def aggregate_edge_attribute_globally(self, *, aggregate: dict[str, list[str]] = {}, prefix: str = '', add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates attributes over all edges, in their order, into graph attributes. """
    def aggregate_edge_attribute_to_vertices(self, *, aggregate: dict[str, list[str]] = {}, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'all edges', prefix: str = 'edge', add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates the attributes of each vertex's own edges. """
    def aggregate_from_segmentation(self, *, aggregate: dict[str, list[str]] = {}, prefix: str | None = None, add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates the attributes of each vertex's segments into attributes of the vertex. """
    def aggregate_on_neighbors(self, *, aggregate: dict[str, list[str]] = {}, direction: Literal['all edges', 'incoming edges', 'outgoing edges', 'symmetric edges', 'in-neighbors', 'out-neighbors', 'all neighbors', 'symmetric neighbors'] = 'all edges', prefix: str = 'neighborhood', add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates the attributes of each vertex's neighbors. """
    def aggregate_to_segmentation(self, *, aggregate: dict[str, list[str]] = {}, prefix: str = '', add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates the attributes of each segment's members into attributes of the segment. """
    def aggregate_vertex_attribute_globally(self, *, aggregate: dict[str, list[str]] = {}, prefix: str = '', add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates attributes over all vertices, in their order, into graph attributes. """
    def bar_chart(self, *, x: str, y: str | None = None) -> Handle:
        """Draws a bar for each value of a column, as high as the sum of another. """
    def box_output(self, *, name: str = 'output') -> Handle:
        """An output plug of this workspace when it is used as a custom box. """
    def bucketed_visualization(self, *, x: str | None = None, y: str | None = None, buckets: int = 4, logarithmic: bool = False, width: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Draws all of a graph, however large, as a grid of buckets and the edges between them. """
    def bundle_vertex_attributes_into_a_vector(self, *, output: str, elements: list[str], apply_to_graph: str | None = None) -> Handle:
        """Joins numbers and vectors into one vector, such as a position or a model's features. """
    def classify_with_model(self, *, model: str, name: str = 'prediction', features: list[str] = [], probability_of: str = '', apply_to_graph: str | None = None) -> Handle:
        """Gives each vertex the class or cluster that a model puts it in. """
    def combine_segmentations(self, *, segmentations: list[str], name: str = 'combined', apply_to_graph: str | None = None) -> Handle:
        """Intersects several segmentations. """
    def compare_overlapping_segmentations(self, *, first: str, second: str, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Measures how well two segmentations agree when a vertex may be in several segments, or none. """
    def compare_segmentation_edges(self, *, golden: str, test: str, apply_to_graph: str | None = None) -> Handle:
        """Scores predicted edges against true ones, given as the edges of two segmentations. """
    def compare_segmentations(self, *, first: str, second: str, apply_to_graph: str | None = None) -> Handle:
        """Measures how well two ways of dividing the vertices agree, such as communities and a truth. """
    def compare_sharding_methods(self, *, methods: list[Literal['hash', 'ldg', 'random', 'grid', 'dbh', 'greedy', 'hdrf', 'best']] = [], shards: int = 8, rounds: int = 100, bandwidth: float = 125.0, imbalance: float = 1.05, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Shards the graph by several methods, and weighs the time each takes against what it saves. """
    def compute_assortativity(self, *, name: str = 'assortativity', attribute: str | None = None, directed: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Measures whether edges join similar vertices, from -1 for opposites to 1 for the same. """
    def compute_centrality(self, *, name: str = 'centrality', algorithm: Literal['Average distance', 'Betweenness', 'Betweenness (estimate)', 'Closeness', 'Closeness (estimate)', 'Eigenvector', 'Harmonic', 'Harmonic Closeness', 'Inverse average distance (estimate)', 'K-Path', 'Katz', 'Laplacian', 'Lin', 'Sfigality'] = 'Harmonic', direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', weight: str | None = None, estimate: bool = False, samples: int = 1000, max_diameter: float | None = None, count_parallel_edges: bool = False, ordered_pairs: bool = False, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Scores how central each vertex is, by one of several measures. """
    def compute_clustering_coefficient(self, *, name: str = 'clustering_coefficient', directed: bool = True, below_two_neighbors: Literal['0', '1', 'undefined'] = '0', apply_to_graph: str | None = None) -> Handle:
        """Gives each vertex the share of possible edges between its neighbors that exist. """
    def compute_coverage_of_segmentation(self, *, name: str = 'coverage', weight: str | None = None, count_parallel_edges: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Finds the share of the edges' weight that is inside segments. Without edges it is undefined. """
    def compute_degree(self, *, name: str = 'degree', direction: Literal['all edges', 'incoming edges', 'outgoing edges', 'symmetric edges', 'in-neighbors', 'out-neighbors', 'all neighbors', 'symmetric neighbors'] = 'all edges', apply_to_graph: str | None = None) -> Handle:
        """Counts the edges or neighbors of each vertex. A vertex with none gets 0. """
    def compute_diameter(self, *, name: str = 'diameter', max_error: float | None = None, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Finds the most hops that a shortest path needs, and bounds on that number. """
    def compute_dispersion(self, *, name: str = 'dispersion', run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Counts, for each edge, the pairs of its ends' common neighbors that are otherwise strangers. """
    def compute_distance_table(self, *, sources: str | None = None, targets: str | None = None, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', weight: str | None = None, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Lists the length of the shortest path from each of some vertices to each of some others. """
    def compute_distance_via_shortest_path(self, *, name: str = 'shortest_distance', edge_distance: str | None = None, source: str = '', attr: str | None = None, starting_distance: str | None = None, iterations: int | None = None, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', apply_to_graph: str | None = None) -> Handle:
        """Finds how far each vertex is from a source, or from the nearest of several. """
    def compute_earliest_arrival(self, *, source: str, time: str, attr: str | None = None, duration: str | None = None, start: str = '', deadline: str = '', equal_times: bool = True, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', name: str = 'arrival', apply_to_graph: str | None = None) -> Handle:
        """Finds when each vertex can first be reached from a source, by edges in the order of time. """
    def compute_edge_betweenness(self, *, name: str = 'edge_betweenness', direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', weight: str | None = None, estimate: bool = False, samples: int = 1000, ordered_pairs: bool = False, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Counts the shortest paths along each edge. Paths that tie share one count. """
    def compute_edge_cut_of_segmentation(self, *, name: str = 'edge_cut', weight: str | None = None, count_parallel_edges: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Adds up the weight of the edges between different segments. """
    def compute_effective_diameter(self, *, name: str = 'effective diameter', ratio: float = 0.9, algorithm: Literal['estimate', 'exact'] = 'estimate', approximations: int = 64, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Finds how many hops a vertex needs, on average, to reach most of its component. """
    def compute_electrical_closeness(self, *, name: str = 'electrical_closeness', measure: Literal['Electrical', 'Forest'] = 'Electrical', max_error: float = 0.1, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Scores how near each vertex is to the others by all paths, not just the shortest. """
    def compute_embeddedness(self, *, name: str = 'embeddedness', apply_to_graph: str | None = None) -> Handle:
        """Counts, for each edge, the neighbors that its two ends have in common. """
    def compute_hits(self, *, hub: str = 'hub', authority: str = 'authority', weight: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Scores hubs, which point at good authorities, and authorities, which good hubs point at. """
    def compute_hub_dominance(self, *, name: str = 'hub_dominance', as_stored: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Gives each segment the share of its other members that its best-connected member links to. """
    def compute_hyperbolic_edge_probability(self, *, radial: str, angular: str, temperature: float | None = None, exponent: float | None = None, apply_to_graph: str | None = None) -> Handle:
        """Gives each edge `hyperbolic_edge_probability`: how likely it is, given where its ends lie. """
    def compute_in_python(self, code: str, two: Handle | None = None, three: Handle | None = None, four: Handle | None = None, *, inputs: list[str] = [], outputs: list[str] = [], seed: int = 0) -> Handle:
        """Runs Python code that computes attributes, a table or a figure. """
    def compute_in_r(self, code: str, two: Handle | None = None, three: Handle | None = None, four: Handle | None = None, *, inputs: list[str] = [], outputs: list[str] = [], seed: int = 0) -> Handle:
        """Runs R code that computes attributes, a table or a plot. """
    def compute_inputs(self) -> Handle:
        """Computes all of its input when it is run, so that later boxes find the results ready. """
    def compute_maximum_flow(self, *, source: str, target: str, attr: str | None = None, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', capacity: str | None = None, name: str = 'flow', apply_to_graph: str | None = None) -> Handle:
        """Finds the maximum flow from one vertex to another, and the minimum cut that limits it. """
    def compute_modularity_of_segmentation(self, *, name: str = 'modularity', weight: str | None = None, count_parallel_edges: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Finds how much more of the edges' weight is inside segments than chance would put there. """
    def compute_neighbor_similarity(self, *, name: str = 'similarity', measure: Literal['Jaccard', 'Adamic-Adar', 'Common neighbors', 'Cosine'] = 'Jaccard', direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'all edges', weight: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Scores each edge by the neighbors that its two ends share. """
    def compute_pagerank(self, *, name: str = 'page_rank', weights: str | None = None, iterations: int | None = None, damping: float = 0.85, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', apply_to_graph: str | None = None) -> Handle:
        """Ranks vertices by how often a random walk along the edges visits them. """
    def compute_permanence(self, *, name: str = 'permanence', apply_to_graph: str | None = None) -> Handle:
        """Scores how firmly each vertex belongs to its segment, from -1 to 1. """
    def compute_personalized_pagerank(self, *, preference: str, name: str = 'personalized_page_rank', weights: str | None = None, iterations: int | None = None, damping: float = 0.85, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', apply_to_graph: str | None = None) -> Handle:
        """Ranks vertices by how often a random walk visits them if it keeps restarting at chosen ones. """
    def compute_segment_closeness(self, *, name: str = 'closeness', direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', weight: str | None = None, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Scores how near each segment, as a group, is to the vertices outside it. """
    def compute_segment_conductance(self, *, name: str = 'conductance', weight: str | None = None, count_parallel_edges: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Gives each segment the weight of the edges that leave it, relative to its degrees. """
    def compute_segment_density(self, *, name: str = 'density', as_stored: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Gives each segment the share of its pairs of members that are connected. """
    def compute_segment_expansion(self, *, name: str = 'expansion', relative: bool = True, weight: str | None = None, count_parallel_edges: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Gives each segment the weight of the edges that leave it, relative to its size. """
    def compute_segment_fragmentation(self, *, name: str = 'fragmentation', apply_to_graph: str | None = None) -> Handle:
        """Gives each segment the share of its members outside the component that has most of them. """
    def compute_segment_stability(self, *, name: str = 'stability', as_stored: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Gives each segment the share of its members that are stable. """
    def compute_spanning_edge_centrality(self, *, name: str = 'spanning_centrality', max_error: float = 0.1, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Scores each edge by the share of its component's spanning trees that have it. """
    def compute_square_clustering(self, *, name: str = 'square_clustering', run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Gives each vertex the share of the possible cycles of four through it that exist. """
    def compute_with_networkit(self, code: str, *, returns: Literal['vertex scores', 'edge scores', 'partition', 'number', 'table'] = 'vertex scores', name: str = 'result', columns: dict[str, Literal['vertex', 'float', 'int', 'str', 'bool']] = {}, inputs: list[str] = [], direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', weight: str | None = None, weight_is: Literal['strength', 'length'] = 'strength', seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Runs Python code on the graph as a `networkit.Graph`, for what no other box offers. """
    def connect_nearest_neighbors(self, *, vector: str, top: int = 10, metric: Literal['cosine', 'Euclidean'] = 'cosine', name: str | None = None, recall: float = 0.95, skip_undefined: bool = False, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Replaces the edges with ones from each vertex to those whose vectors are nearest to its own. """
    def connect_vertices_on_attribute(self, *, from_attr: str, to_attr: str, apply_to_graph: str | None = None) -> Handle:
        """Replaces the edges with one from A to B wherever A's `from_attr` equals B's `to_attr`. """
    def convert_edge_attribute_to_number(self, *, attr: list[str] = [], type: Literal['float', 'integer'] = 'float', apply_to_graph: str | None = None) -> Handle:
        """Reads text edge attributes as numbers, in place. """
    def convert_edge_attribute_to_string(self, *, attr: list[str] = [], apply_to_graph: str | None = None) -> Handle:
        """Turns edge attributes into text, in place. """
    def convert_vertex_attribute_to_number(self, *, attr: list[str] = [], type: Literal['float', 'integer'] = 'float', apply_to_graph: str | None = None) -> Handle:
        """Reads text vertex attributes as numbers, in place. """
    def convert_vertex_attribute_to_string(self, *, attr: list[str] = [], apply_to_graph: str | None = None) -> Handle:
        """Turns vertex attributes into text, in place. """
    def copy_edge_attribute(self, *, name: str, destination: str, apply_to_graph: str | None = None) -> Handle:
        """Gives an edge attribute a second name. """
    def copy_edges_to_base_graph(self, *, apply_to_graph: str | None = None) -> Handle:
        """Replaces the base graph's edges with those of the segmentation, copied to their members. """
    def copy_edges_to_segmentation(self, *, apply_to_graph: str | None = None) -> Handle:
        """Replaces the segmentation's edges with those of the base graph, copied to their segments. """
    def copy_graph_attribute(self, *, name: str, destination: str, apply_to_graph: str | None = None) -> Handle:
        """Gives a graph attribute a second name. """
    def copy_graph_attribute_from_other_graph(self, source: Handle, *, graph_attribute: str, save_as: str = '', apply_to_destination: str | None = None, apply_to_source: str | None = None) -> Handle:
        """Adds a graph attribute of the second graph to the first. The two need not be related. """
    def copy_segmentation(self, *, name: str, destination: str, apply_to_graph: str | None = None) -> Handle:
        """Copies a segmentation, with its links, its attributes and the segmentations inside it. """
    def copy_vertex_attribute(self, *, name: str, destination: str, apply_to_graph: str | None = None) -> Handle:
        """Gives a vertex attribute a second name. """
    def copy_vertex_attributes_from_segmentation(self, *, prefix: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Copies every attribute of each segment to its members. """
    def copy_vertex_attributes_to_segmentation(self, *, prefix: str = '', apply_to_graph: str | None = None) -> Handle:
        """Copies every attribute of each vertex to the segments that it is the only member of. """
    def correlate_two_attributes(self, *, attr_a: str, attr_b: str, apply_to_graph: str | None = None) -> Handle:
        """Computes Pearson's correlation, as the graph attribute `correlation of <a> and <b>`. """
    def count_four_cycles(self, *, name: str = 'four_cycles', run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Counts the cycles of four vertices: in all, through each vertex, and along each edge. """
    def count_reachable_vertices(self, *, name: str = 'reachable', direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Counts the other vertices that each vertex has a path to, such as all that depend on it. """
    def count_triangles(self, *, name: str = 'triangle_count', bothdir: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Counts the triangles that each vertex is in. A third of the sum is the graph's count. """
    def create_edges_from_co_occurrence(self, *, loops: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Replaces the base graph's edges with one from each member of a segment to each member. """
    def create_edges_from_set_overlaps(self, *, min_overlap: int = 3, apply_to_graph: str | None = None) -> Handle:
        """Replaces the segmentation's edges with one each way between segments that share members. """
    def create_random_edges(self, *, degree: float = 10.0, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Replaces the edges with random ones. """
    def create_scale_free_random_edges(self, *, iterations: int = 10, per_iteration_multiplier: float = 1.3, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Replaces the edges with random ones, of which a few vertices get very many. """
    def create_snowball_sample(self, *, ratio: float = 0.0001, radius: int = 3, attr_name: str = 'distance_from_start_point', seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Keeps some random start vertices, and those within a few hops of them along the edges. """
    def custom_plot(self, plot_code: str = '') -> Handle:
        """Draws a table with a Vega-Lite specification. """
    def cypher(self, query: str = 'MATCH (n) RETURN n LIMIT 10', *, parameters: dict[str, Any] = {}, apply_to_graph: str | None = None) -> Handle:
        """Runs a read-only Cypher query on a graph, and gives its result as a table. """
    def cypher_matches(self, query: str, *, output: Literal['subgraph', 'segmentation'] = 'subgraph', name: str = 'matches', parameters: dict[str, Any] = {}, apply_to_graph: str | None = None) -> Handle:
        """Keeps the part of a graph that a Cypher query matches, or makes a segment of each match. """
    def define_segmentation_links_from_matching_attributes(self, *, base_id_attr: str, seg_id_attr: str, update_size: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Replaces a segmentation's links with one from each vertex to each segment of equal value. """
    def derive_column(self, *, name: str, value: str) -> Handle:
        """Adds a column to the end of a table, computed from a SQL expression. """
    def derive_edge_attribute(self, *, output: str, expr: str, defined_attrs: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Computes an edge attribute from a SQL expression. """
    def derive_graph_attribute(self, *, output: str, expr: str, apply_to_graph: str | None = None) -> Handle:
        """Computes a graph attribute from a SQL expression. """
    def derive_vertex_attribute(self, *, output: str, expr: str, defined_attrs: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Computes a vertex attribute from a SQL expression. """
    def discard_edge_attributes(self, *, name: list[str] = [], apply_to_graph: str | None = None) -> Handle:
        """Removes edge attributes. Without the one that holds the types, the edges have none. """
    def discard_edges(self, *, apply_to_graph: str | None = None) -> Handle:
        """Removes the edges and their attributes. Boxes that need edges then ask for new ones. """
    def discard_graph_attributes(self, *, name: list[str] = [], apply_to_graph: str | None = None) -> Handle:
        """Removes graph attributes. """
    def discard_loop_edges(self, *, apply_to_graph: str | None = None) -> Handle:
        """Removes the edges that end where they start. """
    def discard_segmentation(self, *, name: str, apply_to_graph: str | None = None) -> Handle:
        """Removes a segmentation, and any segmentations inside it. """
    def discard_vertex_attributes(self, *, name: list[str] = [], apply_to_graph: str | None = None) -> Handle:
        """Removes vertex attributes. If the key is removed, exports number the vertices instead. """
    def draw_roc_curve(self, *, true_label: str, predicted_score: str, sample_size: int | None = None) -> Handle:
        """Draws how well a score tells two classes apart, and gives the area under that curve. """
    def embed_string_attribute(self, *, attr: str, save_as: str = 'embedding', model_name: str = 'sentence-transformers/all-MiniLM-L6-v2', revision: str = '', folder: str | None = None, batch_size: int = 32, apply_to_graph: str | None = None) -> Handle:
        """Gives similar vectors to vertices whose texts have a similar meaning. """
    def embed_string_column(self, *, column: str, name: str = 'embedding', model_name: str = 'sentence-transformers/all-MiniLM-L6-v2', revision: str = '', folder: str | None = None, batch_size: int = 32) -> Handle:
        """Gives similar vectors to rows whose texts have a similar meaning. """
    def embed_vertices(self, *, save_as: str = 'embedding', dimensions: int = 128, walk_length: int = 20, walks_per_node: int = 10, context_size: int = 10, p: float = 1.0, q: float = 1.0, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'all edges', weight: str | None = None, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Gives similar vectors to vertices that random walks visit together, by Node2vec. """
    def embed_vertices_with_fastrp(self, *, name: str = 'embedding', dimensions: int = 128, iteration_weights: list[float] = [0.0, 0.0, 1.0, 1.0], self_influence: float = 0.0, normalization_strength: float = 0.0, features: list[str] = [], feature_share: float = 0.5, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'all edges', weight: str | None = None, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Gives similar vectors to vertices with similar surroundings, by fast random projection. """
    def estimate_betweenness_within_an_error(self, *, name: str = 'betweenness', max_error: float = 0.02, confidence: float = 0.9, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', weight: str | None = None, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Estimates the share of all shortest paths that pass through each vertex, with a guarantee. """
    def evaluate_link_prediction(self, *, label: str = 'label', score: str = 'score', k: list[int] = [10, 50, 100]) -> Handle:
        """Measures how well a score tells held-out links from non-edges. """
    def evaluate_predictions(self, *, label: str, prediction: str = 'prediction', task: Literal['auto', 'classification', 'regression'] = 'auto', folds: int | None = None, held_out: bool = True, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Measures how well a vertex attribute was predicted, on vertices that the model has not seen. """
    def export_edge_attributes_to_neo4j(self, url: str, to_export: list[str] = [], *, username: str = 'neo4j', password_variable: str = 'NEO4J_PASSWORD', database: str = '', keys: list[str] = [], match_ends: bool = True, types: list[str] = [], export_all: bool = False, remove_undefined: bool = False, skip_unmatched: bool = False, all_matches: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Sets edge attributes as properties of the relationships with the same type, ends and keys. """
    def export_graph(self, path: str | PathLike[str], *, format: Literal['auto', 'graphml', 'gexf', 'gml', 'pajek', 'matrix_market', 'metis'] = 'auto', direction: Literal['auto', 'directed', 'undirected'] = 'auto', key: str | None = None, weight: str | None = None, save_mode: Literal['error if exists', 'overwrite', 'ignore'] = 'error if exists', apply_to_graph: str | None = None) -> Handle:
        """Writes the graph as a GraphML, GEXF, GML, Pajek, Matrix Market or METIS file. """
    def export_graph_to_neo4j(self, url: str, *, username: str = 'neo4j', password_variable: str = 'NEO4J_PASSWORD', database: str = '', save_mode: Literal['error if exists', 'overwrite', 'append'] = 'error if exists', node_labels: str | None = None, relationship_type: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Creates a node for each vertex and a relationship for each edge, with all their attributes. """
    def export_to_arrow(self, path: str | PathLike[str], *, save_mode: Literal['error if exists', 'overwrite', 'append', 'ignore'] = 'error if exists', as_folder: bool = False) -> Handle:
        """Writes the table as an Arrow file, also known as Feather, which keeps every type. """
    def export_to_avro(self, path: str | PathLike[str], *, save_mode: Literal['error if exists', 'overwrite', 'append', 'ignore'] = 'error if exists', as_folder: bool = False) -> Handle:
        """Writes the table as Avro. Timestamps are in microseconds, and those with a zone in UTC. """
    def export_to_csv(self, path: str | PathLike[str], *, save_mode: Literal['error if exists', 'overwrite', 'append', 'ignore'] = 'error if exists', as_folder: bool = False, delimiter: str = '', quote: str = '"', quote_all: bool = False, header: bool = True, null_value: str = '', date_format: str = '', timestamp_format: str = '', for_spreadsheet: bool = False) -> Handle:
        """Writes the table as CSV in UTF-8. """
    def export_to_database(self, url: str, name: str, *, mode: Literal['The table must not exist', 'Drop the table if it already exists', 'Insert into an existing table'] = 'The table must not exist', password_variable: str = '', partition_by: list[str] = []) -> Handle:
        """Writes the table to a database when it is computed, all of it or nothing. """
    def export_to_delta(self, path: str | PathLike[str], *, save_mode: Literal['error if exists', 'overwrite', 'append', 'ignore'] = 'error if exists') -> Handle:
        """Writes the table as a new version of a Delta table. Timestamps are in microseconds. """
    def export_to_excel(self, path: str | PathLike[str], *, save_mode: Literal['error if exists', 'overwrite', 'ignore'] = 'error if exists', sheet: str = 'Table') -> Handle:
        """Writes the table as an Excel workbook of one sheet. """
    def export_to_gremlin_csv(self, path: str | PathLike[str], *, save_mode: Literal['error if exists', 'overwrite', 'ignore'] = 'error if exists', apply_to_graph: str | None = None) -> Handle:
        """Writes the graph as a folder of CSV files in the Gremlin layout of Amazon Neptune. """
    def export_to_json(self, path: str | PathLike[str], *, save_mode: Literal['error if exists', 'overwrite', 'append', 'ignore'] = 'error if exists', as_folder: bool = False, lines: bool = True) -> Handle:
        """Writes the table as JSON Lines, or as a JSON list of objects. """
    def export_to_neo4j_csv(self, path: str | PathLike[str], *, array_delimiter: str = ';', save_mode: Literal['error if exists', 'overwrite', 'ignore'] = 'error if exists', apply_to_graph: str | None = None) -> Handle:
        """Writes the graph as a folder of CSV files for `neo4j-admin database import`. """
    def export_to_orc(self, path: str | PathLike[str], *, save_mode: Literal['error if exists', 'overwrite', 'append', 'ignore'] = 'error if exists', as_folder: bool = False) -> Handle:
        """Writes the table as ORC. """
    def export_to_parquet(self, path: str | PathLike[str], *, save_mode: Literal['error if exists', 'overwrite', 'append', 'ignore'] = 'error if exists', as_folder: bool = False) -> Handle:
        """Writes the table as Parquet, which keeps every type. """
    def export_vertex_attributes_to_neo4j(self, url: str, to_export: list[str] = [], *, username: str = 'neo4j', password_variable: str = 'NEO4J_PASSWORD', database: str = '', keys: list[str] = [], labels: list[str] = [], export_all: bool = False, remove_undefined: bool = False, skip_unmatched: bool = False, all_matches: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Sets vertex attributes as properties of the nodes that have the same labels and keys. """
    def expose_internal_edge_id(self, *, name: str = 'id', apply_to_graph: str | None = None) -> Handle:
        """Numbers the edges 0, 1, 2, ... in their present order. """
    def expose_internal_vertex_id(self, *, name: str = 'id', apply_to_graph: str | None = None) -> Handle:
        """Numbers the vertices 0, 1, 2, ... in their present order. """
    def extract_backbone(self, *, share: float = 0.2, method: Literal['auto', 'Local degree', 'Local similarity', 'Simmelian', 'Quadrilateral Simmelian', 'Disparity filter'] = 'auto', weight: str | None = None, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Keeps the edges that carry most of the graph's structure, and all of the vertices. """
    def fill_edge_attributes_with_constant_default_values(self, *, fill: dict[str, str] = {}, apply_to_graph: str | None = None) -> Handle:
        """Gives a value to the edges where an attribute is undefined. """
    def fill_vertex_attributes_with_constant_default_values(self, *, fill: dict[str, str] = {}, apply_to_graph: str | None = None) -> Handle:
        """Gives a value to the vertices where an attribute is undefined. """
    def filter_by_attributes(self, *, vertex: dict[str, str] = {}, edge: dict[str, str] = {}, segmentation: dict[str, str] = {}, apply_to_graph: str | None = None) -> Handle:
        """Keeps the vertices and edges that pass all the filters. """
    def filter_by_time(self, *, time: str, start: str = '', end: str = '', include_end: bool = False, until: str | None = None, keep_untimed: bool = False, keep_isolated: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Gives the graph between two times: its edges from `start` up to just before `end`. """
    def filter_by_type(self, *, vertex_types: list[str] = [], edge_types: list[str] = [], apply_to_graph: str | None = None) -> Handle:
        """Keeps the vertices and edges of some types, with only the attributes that those types have. """
    def filter_with_sql(self, filter: str = '', *, vertex_filter: str = '', edge_filter: str = '') -> Handle:
        """Keeps the rows of a table, or the vertices and edges of a graph, that meet a SQL condition. """
    def find_a_central_group(self, *, name: str = 'in_central_group', size: int = 5, measure: Literal['Harmonic Closeness', 'Degree', 'Betweenness'] = 'Harmonic Closeness', direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', weight: str | None = None, samples: int = 2000, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Marks a few vertices that together cover the graph well, such as sites for depots or sensors. """
    def find_a_matching_with_capacities(self, *, name: str = 'matching', capacity: int = 2, capacities: str | None = None, weight: str | None = None, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Chooses heavy edges such that no vertex has more of them than its capacity: a b-matching. """
    def find_all_paths(self, *, source: str, target: str = '', attr: str | None = None, min_length: int = 1, max_length: int = 4, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', time: str | None = None, window: str = '', equal_times: bool = True, limit: int | None = None, name: str = 'paths', apply_to_graph: str | None = None) -> Handle:
        """Lists the paths up to a length from one vertex, to another or to anywhere. """
    def find_an_independent_set(self, *, name: str = 'independent', seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Marks vertices of which no two are neighbors, such that every other vertex is next to one. """
    def find_articulation_points(self, *, name: str = 'is_articulation_point', apply_to_graph: str | None = None) -> Handle:
        """Marks the vertices whose loss would split their component as true, and the others as false. """
    def find_biconnected_components(self, *, name: str = 'biconnected_components', apply_to_graph: str | None = None) -> Handle:
        """Makes a segment of each largest part that stays connected when any one vertex is lost. """
    def find_bridges(self, *, name: str = 'is_bridge', count_parallel_edges: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Marks the edges whose loss would split their component as true, and the others as false. """
    def find_communities_with_infomap(self, *, name: str = 'communities', weight: str | None = None, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Splits the vertices into communities in which a random walk stays for long. """
    def find_communities_with_label_propagation(self, *, name: str = 'communities', weight: str | None = None, variant: Literal['classic', 'degree-ordered'] = 'classic', iterations: int | None = None, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Finds communities by letting each vertex join the one that most of its edges lead to. """
    def find_communities_with_the_leiden_method(self, *, name: str = 'communities', weight: str | None = None, resolution: float = 1.0, iterations: int = 3, count_parallel_edges: bool = False, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Finds communities like the Louvain method, but each is connected and they are often better. """
    def find_communities_with_the_louvain_method(self, *, name: str = 'communities', weight: str | None = None, resolution: float = 1.0, count_parallel_edges: bool = False, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Splits the vertices into communities with many edges inside and few between them. """
    def find_connected_components(self, *, name: str = 'connected_components', directions: Literal['ignore directions', 'require both directions'] = 'ignore directions', apply_to_graph: str | None = None) -> Handle:
        """Makes one segment for each group of vertices that paths connect. """
    def find_cycles(self, *, min_length: int = 1, max_length: int = 4, time: str | None = None, window: str = '', equal_times: bool = True, limit: int | None = None, name: str = 'cycles', apply_to_graph: str | None = None) -> Handle:
        """Lists the cycles up to a length, such as the rings that money goes round within a week. """
    def find_earliest_arrival_path(self, *, source: str, target: str = '', targets: list[str] = [], time: str, attr: str | None = None, duration: str | None = None, start: str = '', deadline: str = '', equal_times: bool = True, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', name: str = 'path_step', apply_to_graph: str | None = None) -> Handle:
        """Finds the path that reaches a vertex first, by edges in the order of time. """
    def find_infocom_communities(self, *, cliques_name: str = 'maximal_cliques', communities_name: str = 'communities', bothdir: bool = False, min_cliques: int = 3, adjacency_threshold: float = 0.6, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Finds overlapping communities by joining maximal cliques that share many vertices. """
    def find_k_shortest_paths(self, *, source: str, target: str = '', targets: list[str] = [], k: int = 3, attr: str | None = None, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', weight: str | None = None, max_hops: int | None = None, name: str = 'path', apply_to_graph: str | None = None) -> Handle:
        """Finds the k shortest paths from one vertex to another that visit no vertex twice. """
    def find_k_core_decomposition(self, *, name: str = 'core', count_parallel_edges: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Gives each vertex the largest k such that it is in a subgraph with no degree below k. """
    def find_maximal_cliques(self, *, name: str = 'maximal_cliques', bothdir: bool = False, min: int = 3, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Makes one segment for each group of vertices that are all linked and that none can join. """
    def find_maximum_matching(self, *, name: str = 'matching', weight: str | None = None, exact: bool = True, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Chooses as many edges as possible, or as heavy ones, such that no two share a vertex. """
    def find_modular_clustering(self, *, name: str = 'modular_clusters', weights: str | None = None, max_iterations: int = -1, min_increment_per_iteration: float = 0.001, count_parallel_edges: bool = False, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Searches for the clustering of highest modularity. """
    def find_optimal_spanning_tree(self, *, name: str = 'in_tree', weight: str | None = None, optimize: Literal['Maximal weight', 'Minimal weight'] = 'Maximal weight', seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Marks the heaviest or lightest set of edges that connects each component without a cycle. """
    def find_overlapping_communities(self, *, name: str = 'communities', weight: str | None = None, resolution: float = 1.0, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Grows communities from random vertices until each vertex is in one or more, by LFM. """
    def find_shortest_path(self, *, source: str, target: str = '', targets: list[str] = [], attr: str | None = None, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', weight: str | None = None, max_hops: int | None = None, name: str = 'path_step', apply_to_graph: str | None = None) -> Handle:
        """Finds a shortest path from one vertex to another, or to each of several. """
    def find_similar_vertices(self, *, name: str = 'similarity', measure: Literal['Jaccard', 'Adamic-Adar', 'Common neighbors', 'Cosine'] = 'Jaccard', direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'all edges', weight: str | None = None, top: int = 10, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Replaces the edges with ones from each vertex to those whose neighbors are most like its own. """
    def find_steiner_tree(self, *, edge_costs: str, root_costs: str, gain: str, ename: str = 'arc', vname: str = 'node', pname: str = 'profit', rname: str = 'rootpoints', apply_to_graph: str | None = None) -> Handle:
        """Chooses roots, and trees of edges from them, that reach the most gain for the least cost. """
    def find_strongly_connected_components(self, *, name: str = 'strongly_connected_components', apply_to_graph: str | None = None) -> Handle:
        """Makes a segment for each group of vertices that can all reach each other along the edges. """
    def find_the_community_around_a_vertex(self, *, source: str, attr: str | None = None, name: str = 'in_community', method: Literal['PageRank-Nibble', 'LFM', 'Triangle expansion'] = 'PageRank-Nibble', weight: str | None = None, tolerance: float = 0.0001, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Marks the community that one vertex is in, without dividing up the rest of the graph. """
    def find_top_vertices_by_closeness(self, *, name: str = 'closeness', top: int = 10, measure: Literal['Harmonic Closeness', 'Closeness'] = 'Harmonic Closeness', direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', weight: str | None = None, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Finds exactly the vertices that are nearest to all others, far sooner than scoring them all. """
    def find_topological_order(self, *, name: str = 'topological_order', level_name: str = 'topological_level', allow_cycles: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Numbers the vertices from 0 so that every edge leads from a lower number to a higher one. """
    def find_triangles(self, *, name: str = 'triangles', bothdir: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Makes one segment for each three vertices that are all linked to each other. """
    def find_vertex_coloring(self, *, name: str = 'color', apply_to_graph: str | None = None) -> Handle:
        """Gives the vertices few colors, numbered from 1, so that neighbors never have the same one. """
    def fingerprint_based_on_attributes(self, *, left_name: str, right_name: str, weights: str | None = None, min_overlap: int = 1, min_similarity: float = 0.5, weighting_mode: Literal['InverseInDegree', 'InDegree', 'InverseInDegreeBasedHybrid'] = 'InverseInDegree', multi_neighbors_preference: float = 0.0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Pairs vertices that have only one name with those that have only the other, by their edges. """
    def fit_a_power_law(self, *, attr: str, name: str = 'power_law', minimum: float | None = None, apply_to_graph: str | None = None) -> Handle:
        """Fits a power law to the high values of a vertex attribute, such as the degree. """
    def graph_metrics(self, *, custom_percentile: float = 0.8, apply_to_graph: str | None = None) -> Handle:
        """Describes a graph by its size, its degrees and the sizes of its components. """
    def graph_rejoin(self, source: Handle, *, attrs: list[str] = [], edge_attrs: list[str] = [], segs: list[str] = [], edge: bool = False, onto: Literal['vertices', 'edges'] | None = None, apply_to_target: str | None = None, apply_to_source: str | None = None) -> Handle:
        """Copies attributes, segmentations or edges from the source to the same items of the target. """
    def graph_union(self, b: Handle, *, apply_to_a: str | None = None, apply_to_b: str | None = None) -> Handle:
        """Puts two graphs side by side: the vertices and edges of the first, then those of the second. """
    def graph_visualization(self, *, label: str | None = None, color: str | None = None, size: str | None = None, color_map: str | None = None, opacity: str | None = None, icon: str | None = None, label_size: str | None = None, label_color: str | None = None, label_color_map: str | None = None, geo_coordinates: Any | None = None, position: Any | None = None, y_down: bool = False, layout: Literal['force', 'layered', 'radial'] = 'force', keep_positions: bool = True, width: str | None = None, edge_color: str | None = None, edge_color_map: str | None = None, edge_label: str | None = None, directed: bool = True, slider: str | None = None, edge_slider: str | None = None, slider_position: float = 100, beside: str | None = None, centers: dict[str, str] = {}, search: str = '', radius: int = 1, max_vertices: int | None = None, max_edges: int | None = None, expanded: list[Any] = [], pinned: dict[str, list[float]] = {}, pinned_in_pixels: bool = True, remembered_by: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Draws a graph of any size, or the part of it around some centers. It can be drawn on a map. """
    def grow_segmentation(self, *, direction: Literal['in-neighbors', 'out-neighbors', 'all neighbors', 'symmetric neighbors'] = 'in-neighbors', update_size: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Adds to each segment the neighbors of its members. """
    def hash_vertex_attribute(self, *, attr: list[str] = [], salt: str, apply_to_graph: str | None = None) -> Handle:
        """Replaces values with salted hashes, so that they can be matched but not read. """
    def histogram(self, *, x: str, buckets: int = 20, logarithmic: bool = False, logarithmic_counts: bool = False) -> Handle:
        """Draws how often the values of a column occur. Every row is counted. """
    def line_chart(self, *, x: str, y: str) -> Handle:
        """Draws one column against another as a line. """
    def link_base_graph_and_segmentation_by_fingerprint(self, *, min_overlap: int = 1, min_similarity: float = 0.0, weighting_mode: Literal['InverseInDegree', 'InDegree', 'InverseInDegreeBasedHybrid'] = 'InverseInDegree', multi_neighbors_preference: float = 0.0, run_anyway: bool = False, update_size: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Extends a few known links between two graphs to a one-to-one matching, by their edges. """
    def link_similar_records(self, *, names: list[str] = [], addresses: list[str] = [], emails: list[str] = [], phones: list[str] = [], dates: list[str] = [], others: list[str] = [], threshold: float = 0.5, name: str = 'score', segmentation: str = 'entity', apply_to_graph: str | None = None) -> Handle:
        """Replaces the edges with undirected ones between vertices that describe the same entity. """
    def lookup_region(self, *, position: Any, shapefile: str | PathLike[str], attribute: str, output: str = 'region', ignore_unsupported_shapes: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Gives each vertex a field of the shape that it lies in, such as the name of its country. """
    def make_all_segments_empty(self, *, update_size: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Removes all links of a segmentation, and keeps its segments. """
    def map_hyperbolic_coordinates(self, *, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Places the vertices in a hyperbolic disk, as `radial` and `angular`, with neighbors close. """
    def merge_parallel_edges(self, *, aggregate: dict[str, list[str]] = {}, prefix: str = '', add_suffix: bool = True, others: Literal['vector', 'first', 'drop'] = 'vector', apply_to_graph: str | None = None) -> Handle:
        """Leaves one edge for each source and destination, and aggregates the edge attributes. """
    def merge_parallel_edges_by_attribute(self, *, key: str, aggregate: dict[str, list[str]] = {}, prefix: str = '', add_suffix: bool = True, others: Literal['vector', 'first', 'drop'] = 'vector', undefined: Literal['keep', 'drop'] = 'keep', apply_to_graph: str | None = None) -> Handle:
        """Leaves one edge for each source, destination and key, and aggregates the edge attributes. """
    def merge_parallel_segmentation_links(self, *, update_size: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Leaves one link between each vertex and each segment that it is in. """
    def merge_two_edge_attributes(self, *, name: str, attr1: str, attr2: str, apply_to_graph: str | None = None) -> Handle:
        """Makes an edge attribute from one attribute where that is defined, and another elsewhere. """
    def merge_two_vertex_attributes(self, *, name: str, attr1: str, attr2: str, apply_to_graph: str | None = None) -> Handle:
        """Makes a vertex attribute from one attribute where that is defined, and another elsewhere. """
    def merge_vertices_by_attribute(self, *, key: str, aggregate: dict[str, list[str]] = {}, prefix: str = '', add_suffix: bool = True, others: Literal['vector', 'first', 'drop'] = 'vector', undefined: Literal['keep', 'drop'] = 'keep', apply_to_graph: str | None = None) -> Handle:
        """Leaves one vertex for each value of an attribute, and aggregates the vertex attributes. """
    def one_hot_encode_attribute(self, *, output: str, cat_attr: str, categories: list[str], apply_to_graph: str | None = None) -> Handle:
        """Turns a category into a vector with 1 in that category's place and 0 in the others. """
    def place_vertices_in_layers(self, *, name: str = 'position', root: str = '', attr: str | None = None, orientation: Literal['top to bottom', 'left to right'] = 'top to bottom', apply_to_graph: str | None = None) -> Handle:
        """Lays out paths, flows and trees in layers, with few crossings. """
    def place_vertices_in_rings(self, *, name: str = 'position', center: str = '', attr: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Lays the graph out radially: one vertex in the center, and a ring for each hop from it. """
    def place_vertices_with_edge_lengths(self, *, name: str = 'position', dimensions: int = 2, length: str | None = None, algorithm: Literal['Pivot MDS', 'Maxent-Stress'] = 'Pivot MDS', pivots: int = 100, radius: int = 1, tolerance: float = 0.1, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Gives each vertex coordinates, so that distances in space resemble those in the graph. """
    def place_vertices_with_forces(self, *, name: str = 'position', weight: str | None = None, iterations: int = 200, gravity: float = 0.02, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Lays the graph out in the plane so that communities stand apart, at any size. """
    def predict_edges_with_hyperbolic_positions(self, *, radial: str, angular: str, size: int = 100, externaldegree: float = 1.5, internaldegree: float = 1.5, exponent: float = 0.6, apply_to_graph: str | None = None) -> Handle:
        """Adds the likeliest missing edges, given where the vertices lie in a hyperbolic disk. """
    def predict_from_communities(self, *, attribute: str, segmentation: str, metric: Literal['average', 'median', 'min', 'max', 'most_common', 'sum', 'first'] = 'average', minimal_samples: int = 3, apply_to_graph: str | None = None) -> Handle:
        """Predicts a numeric attribute from the most uniform segment that each vertex is in. """
    def predict_links(self, *, name: str = 'score', measure: Literal['Jaccard', 'Adamic-Adar', 'Common neighbors', 'Cosine'] = 'Adamic-Adar', top: int = 10, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Replaces the edges with the likeliest missing ones, judged by shared neighbors. """
    def predict_vertex_attribute(self, *, label: str, features: list[str], method: Literal['Linear regression', 'Ridge regression', 'Lasso', 'Logistic regression', 'Naive Bayes', 'Decision tree', 'Random forest', 'Gradient-boosted trees'] = 'Linear regression', task: Literal['auto', 'classification', 'regression'] = 'auto', seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Learns an attribute where it is known, and predicts it everywhere as `<label>_prediction`. """
    def predict_with_gcn(self, *, model: str = 'model', features: list[str] = [], save_as: str = 'prediction', label: str | None = None, weight: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Gives each vertex the class or number that a graph neural network predicts for it. """
    def predict_with_model(self, *, model: str, name: str = 'prediction', features: list[str] = [], apply_to_graph: str | None = None) -> Handle:
        """Gives each vertex the number that a regression model predicts for it. """
    def project_bipartite_graph(self, *, onto: Literal['sources', 'destinations'] = 'sources', side: str | None = None, value: str | None = None, vertex_type: str | None = None, via: str | None = None, weighting: Literal['count', 'jaccard', 'cosine', 'collaboration'] = 'count', weight: str | None = None, min_shared: int = 1, both_ways: bool = True, name: str = 'weight', apply_to_graph: str | None = None) -> Handle:
        """Keeps one side of a two-sided graph, and connects its vertices that share a neighbor. """
    def pull_segmentation_one_level_up(self, *, update_size: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Copies a segmentation of a segmentation to the graph above, under the same name. """
    def randomize_edges_keeping_degrees(self, *, rounds: int = 20, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Replaces the edges with random ones that give each vertex the same degree, as a null model. """
    def recommend_links(self, *, top: int = 10, measure: Literal['auto', 'Common neighbors', 'Jaccard', 'Adamic-Adar', 'Resource allocation', 'Preferential attachment', 'Three-step paths', 'Cosine', 'Dot product', 'Negative distance'] = 'auto', vector: str | None = None, model: str | None = None, src_type: str | None = None, dst_type: str | None = None, candidates: int | None = None, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Gives each vertex its likeliest new links. Between two types, it recommends items to users. """
    def reduce_attribute_dimensions(self, *, vector: str, save_as: str = 'embedding', dimensions: int = 2, method: Literal['t-SNE', 'PCA'] = 't-SNE', perplexity: float = 30.0, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Shortens vectors, so that those that were close stay close. """
    def rename_edge_attributes(self, *, change: dict[str, str] = {}, apply_to_graph: str | None = None) -> Handle:
        """Renames edge attributes. The types follow their attribute. """
    def rename_graph_attributes(self, *, change: dict[str, str] = {}, apply_to_graph: str | None = None) -> Handle:
        """Renames graph attributes. """
    def rename_segmentation(self, *, before: str, after: str, apply_to_graph: str | None = None) -> Handle:
        """Renames a segmentation. """
    def rename_vertex_attributes(self, *, change: dict[str, str] = {}, apply_to_graph: str | None = None) -> Handle:
        """Renames vertex attributes. The key and the types follow their attributes. """
    def replace_edges_with_triadic_closure(self, *, apply_to_graph: str | None = None) -> Handle:
        """Replaces the edges with one from A to C for every path A, B, C. """
    def replace_with_edge_graph(self, *, apply_to_graph: str | None = None) -> Handle:
        """Makes the line graph: a vertex per edge, and an edge from e to f if e ends where f starts. """
    def reverse_edge_direction(self, *, apply_to_graph: str | None = None) -> Handle:
        """Swaps the ends of every edge. Attributes stay, and an undirected graph stays so. """
    def run_for_each_time_window(self, two: Handle | None = None, three: Handle | None = None, four: Handle | None = None, five: Handle | None = None, *, box: str, time: str | None = None, length: str, step: str = '', start: str = '', end: str = '', keep_untimed: bool = False, start_parameter: str = '', end_parameter: str = '', settings: dict[str, Any] = {}, output: str = '', table: str = 'vertices') -> Handle:
        """Runs a custom box once for each window of time, and puts the results into one table. """
    def run_for_each_value(self, two: Handle | None = None, three: Handle | None = None, four: Handle | None = None, five: Handle | None = None, *, box: str, parameter: str, values: list[Any], settings: dict[str, Any] = {}, output: str = '', table: str = 'vertices') -> Handle:
        """Runs a custom box once for each of some values, and puts the results into one table. """
    def run_vertex_program(self, *, name: str = 'value', initial: Any, scatter: Any = 'value', gather: Any = 'sent', combine: Literal['sum', 'min', 'max'] = 'sum', apply: Any, iterations: int | None = None, tolerance: float = 1e-12, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', apply_to_graph: str | None = None) -> Handle:
        """Runs your own gather-apply-scatter program, written as Polars expressions. """
    def sample_edges_from_co_occurrence(self, *, probability: float = 0.001, loops: bool = True, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Replaces the base graph's edges with a random sample of the pairs that share a segment. """
    def sample_graph_by_random_walks(self, *, start_points: int = 1, walks_from_one_point: int = 10000, walk_abortion_probability: float = 0.15, vertex_attr_name: str = 'first_reached', edge_attr_name: str = 'first_traversed', seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Records when random walks first come to each vertex and edge. It removes nothing. """
    def sample_non_edges(self, *, count: int | None = None, edge_type: str | None = None, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Draws pairs of different vertices with no edge between them, in either direction. """
    def save_to_snapshot(self, path: str | PathLike[str], *, save_mode: Literal['error if exists', 'overwrite', 'ignore'] = 'error if exists') -> Handle:
        """Saves a graph, table, plot, view or page with all its data, for Import snapshot. """
    def scatter_plot(self, *, x: str, y: str, label: str | None = None) -> Handle:
        """Draws a point for each row. """
    def score_edges_for_a_backbone(self, *, name: str = 'backbone_score', method: Literal['auto', 'Local degree', 'Local similarity', 'Simmelian', 'Quadrilateral Simmelian', 'Disparity filter'] = 'auto', weight: str | None = None, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Scores each edge from 0 to 1 by how much of the graph's structure it carries. """
    def score_edges_with_the_forest_fire_model(self, *, name: str = 'forest_fire_score', spread_prob: float = 0.99, burn_ratio: float = 10, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Scores each edge by how often random fires spread along it, from 0 to 1 for the most burnt. """
    def score_pairs(self, pairs: Handle, *, name: str = 'score', measure: Literal['auto', 'Common neighbors', 'Jaccard', 'Adamic-Adar', 'Resource allocation', 'Preferential attachment', 'Three-step paths', 'Cosine', 'Dot product', 'Negative distance'] = 'auto', vector: str | None = None, model: str | None = None, src: str = 'src', dst: str = 'dst', src_type: str | None = None, dst_type: str | None = None, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Adds to a table of vertex pairs how likely each is to be linked. """
    def score_pairs_by_a_link_index(self, pairs: Handle, *, name: str = 'score', index: Literal['Neighborhood cosine', 'Total neighbors', 'Adjusted Rand', 'Friends measure', 'Katz', 'Algebraic distance'] = 'Neighborhood cosine', steps: int = 5, damping: float = 0.005, src: str = 'src', dst: str = 'dst', src_type: str | None = None, dst_type: str | None = None, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Adds to a table of vertex pairs a link-prediction index that Score pairs does not have. """
    def segment_by_event_sequence(self, *, location: str, time_attr: str, time_window_step: float, time_window_length: float, algorithm: Literal['continuous', 'with-gaps'] = 'continuous', sequence_length: int = 2, name: str = 'event_sequences', apply_to_graph: str | None = None) -> Handle:
        """Groups the people who visited the same locations in the same order at about the same time. """
    def segment_by_geographical_proximity(self, *, position: Any, shapefile: str | PathLike[str], name: str = 'shapes', distance: float = 0.0, ignore_unsupported_shapes: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Makes a segment for each shape in a shapefile, of the vertices that are in or near it. """
    def segment_by_interval(self, *, begin_attr: str, end_attr: str, interval_size: float, overlap: bool = False, name: str = 'bucketing', apply_to_graph: str | None = None) -> Handle:
        """Puts each vertex into all the intervals that its own range, such as a lifetime, touches. """
    def segment_by_numeric_attribute(self, *, attr: str, interval_size: float, overlap: bool = False, name: str = 'bucketing', apply_to_graph: str | None = None) -> Handle:
        """Makes a segment for each interval of a numeric attribute that has a vertex in it. """
    def segment_by_string_attribute(self, *, attr: str, name: str = 'bucketing', apply_to_graph: str | None = None) -> Handle:
        """Makes a segment for each distinct value of an attribute, which can have any type. """
    def segment_by_vector_attribute(self, *, attr: str, name: str = 'bucketing', apply_to_graph: str | None = None) -> Handle:
        """Makes a segment for each distinct element of a vector attribute, such as a list of tags. """
    def set_edge_direction(self, *, directed: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Declares the edges undirected or directed, for all later boxes. The edges stay as they are. """
    def set_edge_types(self, *, attribute: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Makes each edge's value of an attribute its type. An undefined or empty value is no type. """
    def set_vertex_key(self, *, key: str | None = None, per_type: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Chooses the key: the attribute by which other boxes, views and exports identify a vertex. """
    def set_vertex_types(self, *, attribute: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Makes each vertex's value of an attribute its type. An undefined or empty value is no type. """
    def shard_graph(self, *, method: Literal['hash', 'ldg', 'random', 'grid', 'dbh', 'greedy', 'hdrf', 'best'] = 'dbh', shards: int = 8, imbalance: float = 1.05, seed: int = 0, name: str = 'shard', apply_to_graph: str | None = None) -> Handle:
        """Divides the graph into shards, which the vertex programs after this box then run on. """
    def simulate_an_epidemic(self, *, source: str, attr: str | None = None, probability: float = 0.1, exposed_steps: int = 2, infectious_steps: int = 5, steps: int = 100, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'outgoing edges', seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Spreads an infection from one vertex by the SEIR model, and counts the cases after each step. """
    def split_edges(self, *, rep: str, idx: str = 'index', apply_to_graph: str | None = None) -> Handle:
        """Replaces each edge with a number of copies, which keep its attributes. """
    def split_edges_for_link_prediction(self, *, test_set_ratio: float = 0.1, train_set_ratio: float = 0.1, time: str | None = None, test_from: str = '', edge_type: str | None = None, non_edges_per_edge: float = 1.0, include_isolated: bool = False, keep_vertex_attributes: list[str] = [], keep_edge_attributes: list[str] = [], seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Takes some links out of the graph, to train a link predictor on and to test it on. """
    def split_to_train_and_test_set(self, *, source: str, test_set_ratio: float = 0.1, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Divides the values of an attribute at random between `<source>_train` and `<source>_test`. """
    def split_vertices(self, *, rep: str, idx: str = 'index', apply_to_graph: str | None = None) -> Handle:
        """Replaces each vertex with a number of copies, which keep its attributes and segments. """
    def sql(self, sql: str = '', two: Handle | None = None, three: Handle | None = None, four: Handle | None = None, five: Handle | None = None, six: Handle | None = None, seven: Handle | None = None, eight: Handle | None = None, nine: Handle | None = None, ten: Handle | None = None, *, input_names: list[str] = []) -> Handle:
        """Runs a SQL query over up to ten graphs and tables. """
    def stacked_bar_chart(self, *, x: str, y: str | None = None, colored_by: str) -> Handle:
        """Draws a bar chart whose bars are divided by the values of a further column. """
    def take_edges_as_vertices(self, *, apply_to_graph: str | None = None) -> Handle:
        """Makes a graph with one vertex per edge, and no edges or segmentations. """
    def take_segmentation_as_base_graph(self, *, apply_to_graph: str | None = None) -> Handle:
        """Makes a segmentation the whole graph, with its own edges, attributes and segmentations. """
    def take_segmentation_links_as_base_graph(self, *, apply_to_graph: str | None = None) -> Handle:
        """Makes a graph with one vertex for each membership of a vertex in a segment. """
    def train_a_decision_tree_classification_model(self, *, label: str, features: list[str], name: str = 'model', impurity: Literal['entropy', 'gini'] = 'entropy', max_bins: int | None = None, max_depth: int = 5, min_info_gain: float = 0.0, min_instances_per_node: int = 1, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Fits a tree of yes/no questions that lead to a class. Classify with model applies it. """
    def train_a_decision_tree_regression_model(self, *, label: str, features: list[str], name: str = 'model', max_bins: int | None = None, max_depth: int = 5, min_info_gain: float = 0.0, min_instances_per_node: int = 1, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Fits a tree of yes/no questions that lead to a number. Predict with model applies it. """
    def train_a_gcn_classifier(self, *, features: list[str], label: str, save_as: str = 'model', conv_op: Literal['GCNConv', 'SAGEConv', 'GatedGraphConv'] = 'GCNConv', num_conv_layers: int = 2, hidden_size: int = 64, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'all edges', weight: str | None = None, forget: bool = False, iterations: int = 500, patience: int = 50, batch_size: int = 1024, neighbors: int | None = None, learning_rate: float = 0.01, dropout: float = 0.5, word_dropout: float = 0.8, weight_decay: float | None = None, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Trains a graph neural network to tell a vertex's class from its and its neighbors' features. """
    def train_a_gcn_regressor(self, *, features: list[str], label: str, save_as: str = 'model', conv_op: Literal['GCNConv', 'SAGEConv', 'GatedGraphConv'] = 'SAGEConv', num_conv_layers: int = 2, hidden_size: int = 64, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'all edges', weight: str | None = None, forget: bool = False, iterations: int = 500, patience: int = 50, batch_size: int = 1024, neighbors: int | None = None, learning_rate: float = 0.01, dropout: float = 0.1, word_dropout: float = 0.1, weight_decay: float | None = None, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Trains a graph neural network to tell a number from a vertex's and its neighbors' features. """
    def train_a_gradient_boosting_classifier(self, *, label: str, features: list[str], name: str = 'model', rounds: int = 100, learning_rate: float = 0.1, max_leaves: int = 31, max_depth: int | None = None, min_instances_per_node: int = 20, feature_share: float = 1.0, penalty: float = 0.0, early_stopping: bool = False, balance_classes: bool = False, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Fits small trees that each correct those before. Classify with model applies it. """
    def train_a_gradient_boosting_regressor(self, *, label: str, features: list[str], name: str = 'model', rounds: int = 100, learning_rate: float = 0.1, max_leaves: int = 31, max_depth: int | None = None, min_instances_per_node: int = 20, feature_share: float = 1.0, penalty: float = 0.0, early_stopping: bool = False, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Fits small trees that each correct those before. Predict with model applies it. """
    def train_a_k_means_clustering_model(self, *, features: list[str], name: str = 'model', k: int = 2, max_iter: int | None = None, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Finds `k` centers that the vertices lie close to. Classify with model assigns the nearest. """
    def train_a_link_predictor(self, pairs: Handle, *, name: str = 'model', measures: list[Literal['Common neighbors', 'Jaccard', 'Adamic-Adar', 'Resource allocation', 'Preferential attachment', 'Three-step paths']] = ['Common neighbors', 'Jaccard', 'Adamic-Adar', 'Resource allocation', 'Preferential attachment', 'Three-step paths'], features: list[str] = [], method: Literal['Logistic regression', 'Random forest', 'Gradient-boosted trees'] = 'Logistic regression', label: str = 'label', src: str = 'src', dst: str = 'dst', src_type: str | None = None, dst_type: str | None = None, seed: int = 0, run_anyway: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Learns to tell links from non-edges. Score pairs and Recommend links apply the model. """
    def train_a_logistic_regression_model(self, *, label: str, features: list[str], name: str = 'model', max_iter: int | None = None, elastic_net_param: float = 0.0, reg_param: float = 0.0, threshold: float = 0.5, best_f1: bool = False, multiclass: bool = False, apply_to_graph: str | None = None) -> Handle:
        """Fits the probability that a label is 1 rather than 0. Classify with model applies it. """
    def train_a_random_forest_classifier(self, *, label: str, features: list[str], name: str = 'model', trees: int = 100, max_depth: int | None = None, min_instances_per_node: int = 1, feature_share: float | None = None, balance_classes: bool = False, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Fits many trees to random samples, and lets them vote. Classify with model applies it. """
    def train_a_random_forest_regressor(self, *, label: str, features: list[str], name: str = 'model', trees: int = 100, max_depth: int | None = None, min_instances_per_node: int = 1, feature_share: float = 1.0, seed: int = 0, apply_to_graph: str | None = None) -> Handle:
        """Fits many trees to random samples, and averages them. Predict with model applies it. """
    def train_linear_regression_model(self, *, label: str, features: list[str], name: str = 'model', method: Literal['Linear regression', 'Ridge regression', 'Lasso'] = 'Linear regression', penalty: float = 0.01, apply_to_graph: str | None = None) -> Handle:
        """Fits a weighted sum of features, plus a constant, to a label. Predict with model applies it. """
    def transform(self, *, new: dict[str, str] = {}) -> Handle:
        """Replaces columns of a table with SQL expressions. Their names and order stay. """
    def untranslated_box(self, two: Handle | None = None, three: Handle | None = None, four: Handle | None = None, five: Handle | None = None, six: Handle | None = None, seven: Handle | None = None, eight: Handle | None = None, nine: Handle | None = None, ten: Handle | None = None, *, reason: str = 'It stands for a box that could not be translated. Replace it.', original: str = '') -> Handle:
        """Holds the place of a LynxKite box that could not be translated. It always fails. """
    def use_base_graph_as_segmentation(self, *, name: str = 'self_as_segmentation', apply_to_graph: str | None = None) -> Handle:
        """Adds a copy of the graph as a segmentation, with each vertex linked to its own copy. """
    def use_other_graph_as_segmentation(self, segmentation: Handle, *, name: str = 'segmentation', apply_to_graph: str | None = None, apply_to_segmentation: str | None = None) -> Handle:
        """Adds the second graph, as it is, as a segmentation with no links yet. """
    def use_table_as_edge_attributes(self, attributes: Handle, *, id_attr: str, id_column: str, prefix: str = '', unique_keys: bool = False, if_exists: Literal["Merge, prefer the table's version", "Merge, prefer the graph's version", 'Merge, report error on conflict', "Keep the graph's version", "Use the table's version", 'Disallow this'] = "Merge, prefer the table's version", apply_to_graph: str | None = None) -> Handle:
        """Adds a table's columns to the edges that have the same key. """
    def use_table_as_edges(self, table: Handle, *, attr: str | None = None, src: str, dst: str, directed: bool = True, type: str | None = None, src_type: str | None = None, dst_type: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Replaces the graph's edges with one edge per row of the table. Add edges keeps the old ones. """
    def use_table_as_graph(self, *, src: str, dst: str, directed: bool = True, src_type: str | None = None, dst_type: str | None = None, type: str | None = None) -> Handle:
        """Makes a graph with one edge per row, and one vertex per distinct value at either end. """
    def use_table_as_segmentation(self, table: Handle, *, base_id_attr: str | None = None, base_id_column: str, seg_id_column: str, name: str = 'segmentation', base_type: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Makes a segmentation from a table with one row for each membership. """
    def use_table_as_segmentation_links(self, links: Handle, *, base_id_attr: str | None = None, base_id_column: str, seg_id_attr: str, seg_id_column: str, update_size: bool = True, base_type: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Replaces a segmentation's links with one link for each row of a table. """
    def use_table_as_vertex_attributes(self, attributes: Handle, *, id_attr: str | None = None, id_column: str, prefix: str = '', unique_keys: bool = False, if_exists: Literal["Merge, prefer the table's version", "Merge, prefer the graph's version", 'Merge, report error on conflict', "Keep the graph's version", "Use the table's version", 'Disallow this'] = "Merge, prefer the table's version", type: str | None = None, apply_to_graph: str | None = None) -> Handle:
        """Adds a table's columns to the vertices that have the same key. """
    def use_table_as_vertices(self, *, key: str | None = None, type: str | None = None) -> Handle:
        """Makes a graph with one vertex per row, one attribute per column, and no edges. """
    def weighted_aggregate_edge_attribute_globally(self, *, weight: str, aggregate: dict[str, list[str]] = {}, prefix: str = '', add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates attributes over all edges, with a weight for each, into graph attributes. """
    def weighted_aggregate_edge_attribute_to_vertices(self, *, weight: str, aggregate: dict[str, list[str]] = {}, direction: Literal['all edges', 'incoming edges', 'outgoing edges'] = 'all edges', prefix: str = 'edge', add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates the attributes of each vertex's own edges, with a weight for each edge. """
    def weighted_aggregate_from_segmentation(self, *, weight: str, aggregate: dict[str, list[str]] = {}, prefix: str | None = None, add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates the attributes of each vertex's segments, with a weight for each segment. """
    def weighted_aggregate_on_neighbors(self, *, weight: str, aggregate: dict[str, list[str]] = {}, direction: Literal['all edges', 'incoming edges', 'outgoing edges', 'symmetric edges', 'in-neighbors', 'out-neighbors', 'all neighbors', 'symmetric neighbors'] = 'all edges', prefix: str = 'neighborhood', add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates the attributes of each vertex's neighbors, weighted by neighbor or by edge. """
    def weighted_aggregate_to_segmentation(self, *, weight: str, aggregate: dict[str, list[str]] = {}, prefix: str = '', add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates the attributes of each segment's members, with a weight for each member. """
    def weighted_aggregate_vertex_attribute_globally(self, *, weight: str, aggregate: dict[str, list[str]] = {}, prefix: str = '', add_suffix: bool = True, apply_to_graph: str | None = None) -> Handle:
        """Aggregates attributes over all vertices, with a weight for each, into graph attributes. """
    def wizard_step(self, *, number: int = 1, title: str, description: str = '', ask: list[str] = []) -> Handle:
        """One page of the workspace's wizard. It shows the output that is wired to it, if any. """
