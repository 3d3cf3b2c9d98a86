"""Time the similarity kernel against other libraries, check that they agree, and print Markdown tables."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import similaripy
from implicit.nearest_neighbours import all_pairs_knn
from scipy.sparse import csr_matrix
from sparse_dot_topn import sp_matmul_topn
from surprise import similarities

from benchmarks.datasets import Matrix, read_table, simulate
from benchmarks.timing import best_times, parse_options, shown
from recommender.engine.arrays import Reals, Rows, owners
from recommender.engine.neighbours.similarity import Measure, SimilarityIndex

K = 50


def our_neighbours(matrix: Matrix, measure: Measure, threads: int) -> Rows:
    rows = Rows(matrix.indptr.astype(np.int64), matrix.indices, matrix.data)
    return SimilarityIndex.build(rows, matrix.shape[1], measure).nearest(rows, K, threads=threads)


def ranked_scores(result: Any) -> Reals:
    """The best K positive scores of each row, padded with zeros. Libraries may differ on who wins a tie."""
    if isinstance(result, Rows):
        starts, scores = result.starts, result.values
    else:
        matrix = csr_matrix(result)
        starts, scores = matrix.indptr.astype(np.int64), matrix.data
    rows = owners(starts)
    scores = scores[np.lexsort((-scores, rows))]
    places = np.arange(len(scores)) - starts[rows]
    kept = (places < K) & (scores > 0)
    table = np.zeros((len(starts) - 1, K))
    table[rows[kept], places[kept]] = scores[kept]
    return table


def check_agreement(ours: Rows, theirs: Any, peer: str) -> None:
    gap = np.abs(ranked_scores(ours) - ranked_scores(theirs)).max()
    if gap > 1e-4:
        raise SystemExit(f"Our scores differ from those of {peer} by up to {gap:.2g}.")


def time_cosine(matrix: Matrix, threads: int, rounds: int) -> dict[str, float]:
    def unit_rows() -> Any:
        return similaripy.normalize(matrix, norm="l2")

    def with_sparse_dot_topn() -> Any:
        unit = unit_rows()
        return sp_matmul_topn(unit, unit.T.tocsr(), K, n_threads=threads)

    def with_implicit() -> Any:
        by_song = unit_rows().T.tocsr().astype(np.float64)  # the only type that it takes
        return all_pairs_knn(by_song, K, num_threads=threads, show_progress=False)

    contenders = {
        "musicrec": lambda: our_neighbours(matrix, Measure.COSINE, threads),
        # Quicker than similaripy.cosine, which divides every candidate by its norms.
        "similaripy": lambda: similaripy.dot_product(unit_rows(), k=K, num_threads=threads, verbose=False),
        "sparse_dot_topn": with_sparse_dot_topn,
        "implicit": with_implicit,
    }
    seconds, results = best_times(contenders, rounds)
    ours = results.pop("musicrec")
    for peer, theirs in results.items():
        check_agreement(ours, theirs, peer)
    return seconds


def raters_by_song(matrix: Any) -> dict[int, list[tuple[int, float]]]:
    """The form in which Surprise holds ratings."""
    return {
        song: list(zip(column.indices.tolist(), column.data.tolist(), strict=True))
        for song, column in enumerate(matrix.T.tocsr())
    }


def our_pearson_by_surprise(matrix: Matrix) -> Any:
    """Surprise's Pearson centres on the shared songs. Ours is its cosine of ratings centred beforehand."""
    centred, rated, varied = (matrix.astype(np.float64) for _ in range(3))
    listeners = matrix.tocoo().row
    centred.data -= (np.bincount(listeners, centred.data) / np.bincount(listeners))[listeners]
    rated.data[:], varied.data[:] = 1, centred.data != 0
    # Surprise divides by zero for a pair without variance, so give it a trace and then drop those pairs.
    centred.data += 1e-12
    has_variance = (varied @ rated.T).toarray() > 0
    return similarities.cosine(matrix.shape[0], raters_by_song(centred), 2) * (has_variance & has_variance.T)


def time_pearson(matrix: Matrix, rounds: int) -> dict[str, float]:
    raters = raters_by_song(matrix)

    def whole_matrix() -> Any:
        return similarities.pearson(matrix.shape[0], raters, 2)

    def nearest() -> Any:
        # Far quicker than Surprise's own `get_neighbors`, or than partitioning rows that are mostly zeros.
        rows = ((row, np.flatnonzero(row > 0)) for row in whole_matrix())
        return [positive[np.argsort(row[positive])[-K:]] for row, positive in rows]

    contenders = {
        "musicrec": lambda: our_neighbours(matrix, Measure.PEARSON, threads=1),
        "Surprise, and NumPy to pick the best 50": nearest,
        "Surprise, its matrix alone": whole_matrix,
    }
    # Surprise's first runs can take several times longer, while the system finds memory for its dense arrays.
    seconds, results = best_times(contenders, max(rounds, 15))
    check_agreement(results["musicrec"], our_pearson_by_surprise(matrix), "Surprise")
    return seconds


def cosine_cases(data: Path) -> Iterator[tuple[str, Matrix]]:
    yield "30Music", read_table(data / "30music" / "plays.csv.gz")
    yield "Last.fm 1K", read_table(data / "lastfm-1k" / "plays.csv.gz")
    for skew in (1.0, 0.5):
        yield f"Simulated, skew {skew}", simulate(50_000, 100_000, 3_000_000, skew)


def print_header(title: str, peers: list[str]) -> None:
    cells = [title, "Listeners × songs", "Entries", "musicrec", *peers, "Lead"]
    print("|", " | ".join(cells), "|")
    print("|---" + "|--:" * (len(cells) - 1) + "|")


def print_row(name: str, matrix: Matrix, seconds: dict[str, float]) -> None:
    ours, *peers = seconds.values()
    times = [shown(time) for time in seconds.values()]
    cells = [
        name,
        "{:,} × {:,}".format(*matrix.shape),
        f"{matrix.nnz:,}",
        *times,
        f"{min(peers) / ours:.1f}×",
    ]
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2, help="threads for every library's cosine")
    options = parse_options(parser)

    for measure in Measure:  # compile before the clock starts
        our_neighbours(simulate(10, 10, 20, skew=0), measure, options.threads)

    print_header("Pearson on Amazon Digital Music, threads: 1", ["Surprise"])
    ratings = read_table(options.data / "amazon-digital-music" / "ratings.csv.gz")
    seconds = time_pearson(ratings, options.rounds)
    ours = {"musicrec": seconds.pop("musicrec")}
    for peer, time in seconds.items():
        print_row(peer, ratings, ours | {peer: time})
    print()
    print_header(f"Cosine, threads: {options.threads}", ["similaripy", "sparse_dot_topn", "implicit"])
    for name, matrix in cosine_cases(options.data):
        print_row(name, matrix, time_cosine(matrix, options.threads, options.rounds))


if __name__ == "__main__":
    main()
