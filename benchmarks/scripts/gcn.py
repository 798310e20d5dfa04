"""One contender trains a two-layer GCN, from Parquet files to a class for each vertex.

A regressor takes the classes for numbers.
"""

import json
import sys
import time
from pathlib import Path

import polars as pl

HIDDEN, RATE, DROPOUT, DECAY = 64, 0.03, 0.5, 1e-5
OURS, DEFAULTS, CSR, EDGE_INDEX = "kiteboxes", "defaults", "PyG on a CSR", "PyG on an edge index"


def ours(folder: Path, regresses: bool, **settings) -> pl.Series:
    import kiteboxes as kb

    ws = kb.Workspace()
    graph = ws.import_parquet(folder / "vertices.parquet").use_table_as_vertices(key="id")
    graph = graph.use_table_as_edges(
        ws.import_parquet(folder / "edges.parquet"), src="src", dst="dst"
    )
    train = graph.train_a_gcn_regressor if regresses else graph.train_a_gcn_classifier
    trained = train(features="x", label="known", **settings)
    return trained.predict_with_gcn().to_polars(columns=["prediction"]).to_series()


def pyg(folder: Path, regresses: bool, steps: int, as_csr: bool) -> pl.Series:
    import torch
    from torch_geometric.nn import GCN
    from torch_geometric.utils import to_torch_csr_tensor, to_undirected

    vertices = pl.read_parquet(folder / "vertices.parquet")
    x = torch.tensor(vertices["x"].list.to_array(len(vertices["x"][0])).to_numpy()).float()
    y = torch.tensor(vertices["known"].fill_null(-1).to_numpy())
    edges = to_undirected(torch.tensor(pl.read_parquet(folder / "edges.parquet").to_numpy().T))
    torch.manual_seed(0)
    if as_csr:
        from torch_geometric.nn.conv.gcn_conv import gcn_norm

        edges = to_torch_csr_tensor(*gcn_norm(edges, num_nodes=len(x)), size=len(x))
    options = {"normalize": False} if as_csr else {"cached": True}
    outputs, wanted = 1 if regresses else int(y.max()) + 1, y[y >= 0]
    loss = torch.nn.functional.cross_entropy
    if regresses:
        spread, mean = torch.std_mean(wanted.float())
        loss, wanted = torch.nn.functional.mse_loss, (wanted[:, None] - mean) / spread
    model = GCN(x.shape[1], HIDDEN, 2, outputs, dropout=DROPOUT, **options)
    optimizer = torch.optim.Adam(model.parameters(), RATE, weight_decay=DECAY)
    for _ in range(steps):
        optimizer.zero_grad()
        loss(model(x, edges)[y >= 0], wanted).backward()
        optimizer.step()
    with torch.no_grad():
        scores = model.eval()(x, edges)
    return pl.Series((scores[:, 0] * spread + mean if regresses else scores.argmax(dim=1)).numpy())


def main(contender: str, folder: Path, steps: int, regresses: bool) -> None:
    start = time.perf_counter()
    if contender == DEFAULTS:
        predicted = ours(folder, regresses)
    elif contender == OURS:
        whole = {"batch_size": 10**9, "neighbors": 10**9, "patience": 0}
        same = {"conv_op": "GCNConv", "dropout": DROPOUT} if regresses else {}
        predicted = ours(
            folder,
            regresses,
            iterations=steps,
            learning_rate=RATE,
            weight_decay=DECAY,
            **whole,
            **same,
        )
    else:
        predicted = pyg(folder, regresses, steps, contender == CSR)
    seconds = time.perf_counter() - start
    truth = pl.read_parquet(folder / "truth.parquet").to_series()
    score = (predicted - truth).abs().mean() if regresses else (predicted == truth).mean()
    print(json.dumps({"seconds": seconds, "score": score}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4] == "True")
