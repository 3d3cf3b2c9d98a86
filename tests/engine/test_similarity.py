from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from recommender.engine.arrays import Rows, offsets
from recommender.engine.neighbours.kernel import top_products
from recommender.engine.neighbours.similarity import Measure, SimilarityIndex

UNRATED = np.nan
TOLERANCE = 1e-5

every_measure = pytest.mark.parametrize("measure", Measure, ids=lambda measure: measure.name)


def sparse(table) -> Rows:
    table = np.asarray(table, np.float32)
    rows, columns = np.nonzero(~np.isnan(table))
    return Rows(offsets(rows, len(table)), columns.astype(np.int32), table[rows, columns])


def index_of(table, measure) -> SimilarityIndex:
    return SimilarityIndex.build(sparse(table), np.shape(table)[1], measure)


def random_table(seed, row_count, column_count, values):
    """Rows from empty to long, and columns from rare to common, so that each way of collecting is used."""
    rng = np.random.default_rng(seed)
    chance = np.outer(rng.lognormal(-0.5, 1.2, row_count), 1 / np.arange(1, column_count + 1))
    return np.where(rng.random(chance.shape) < chance, rng.choice(values, chance.shape), UNRATED)


def dense_similarities(queries, table, measure):
    """The definitions, written plainly. Undefined similarities are NaN."""
    x_rated, y_rated = 1.0 * ~np.isnan(queries), 1.0 * ~np.isnan(table)
    with np.errstate(invalid="ignore", divide="ignore"):
        if measure == Measure.PEARSON:
            queries = queries - (np.nansum(queries, axis=1) / x_rated.sum(axis=1))[:, None]
            table = table - (np.nansum(table, axis=1) / y_rated.sum(axis=1))[:, None]
        x, y = np.nan_to_num(queries).round(12), np.nan_to_num(table).round(12)
        if measure == Measure.COSINE:
            return x @ y.T / np.outer(np.linalg.norm(x, axis=1), np.linalg.norm(y, axis=1))
        cosines = x @ y.T / np.sqrt((x**2 @ y_rated.T) * (x_rated @ y.T**2))
    return np.where(x_rated @ y_rated.T >= (2 if measure == Measure.PEARSON else 1), cosines, np.nan)


def assert_best(found: Rows, expected, k):
    """`found` holds the k best positive entries of each row of `expected`, in order."""
    assert found.row_count == len(expected)
    for row, scores in enumerate(expected):
        columns, values = found.row(row)
        best = np.sort(scores[scores > 1e-6])[::-1][:k]
        assert len(set(columns)) == len(columns) == len(best)
        assert np.abs(values - best).max(initial=0) < TOLERANCE
        assert np.abs(values - scores[columns]).max(initial=0) < TOLERANCE
        assert np.array_equal(np.lexsort((columns, -values)), np.arange(len(columns)))


def assert_identical(found: Rows, expected: Rows):
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.dtype == theirs.dtype
        assert np.array_equal(ours, theirs)


def neighbours(query, table, measure, k=1000) -> dict[int, float]:
    found = index_of(table, measure).nearest(sparse([query]), k)
    return dict(zip(found.columns.tolist(), found.values.tolist(), strict=True))


VALUES = {"stars": [1, 2, 3, 4, 5], "signed": [-1.5, -0.5, 0, 0.5, 1.5, 2.5], "tied": [1, 1, 1, 1, 2]}


@every_measure
@pytest.mark.parametrize("values", VALUES)
@pytest.mark.parametrize(("row_count", "k"), [(1, 3), (33, 1), (64, 1000), (3000, 7), (3000, 700)])
def test_neighbours_match_the_dense_definition(measure, values, row_count, k):
    table = random_table(row_count, row_count, 150, VALUES[values])
    queries = table[:200]
    themselves = np.arange(len(queries), dtype=np.int32)
    expected = dense_similarities(queries, table, measure)
    expected[themselves, themselves] = np.nan

    assert_best(
        index_of(table, measure).nearest(sparse(queries), k, exclude=themselves, threads=2), expected, k
    )


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (Measure.PEARSON, {"Rohit": -1, "Kamran": 1, "Aditi": -1}),  # undefined for Jim
        (Measure.CORATED_COSINE, {"Rohit": 0.800, "Kamran": 0.997, "Jim": 1.000, "Aditi": 0.614}),
        (Measure.COSINE, {"Rohit": 0.800, "Kamran": 0.997, "Jim": 0.894, "Aditi": 0.614}),
    ],
)
def test_table_2_of_the_paper(measure, expected):
    others = {"Rohit": [4, 2], "Kamran": [3, 5], "Jim": [UNRATED, 1], "Aditi": [5, 1]}
    david = np.array([2, 4])

    similarities = {
        list(others)[row]: sign * similarity
        for sign in (1, -1)
        for row, similarity in neighbours(sign * david, list(others.values()), measure).items()
    }

    assert similarities == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(
    ("measure", "name"), [(Measure.CORATED_COSINE, "cosine"), (Measure.PEARSON, "pearson")]
)
def test_neighbours_match_surprise(measure, name):
    surprise = pytest.importorskip("surprise", reason="scikit-surprise comes with the `peers` extra")
    # Songs are rated in pairs that average 3, so the mean over shared songs is the mean over all of them.
    half = random_table(0, 120, 40, VALUES["stars"])
    table = np.hstack([half, 6 - half])
    raters = {
        song: [(listener, stars) for listener, stars in enumerate(column) if not np.isnan(stars)]
        for song, column in enumerate(table.T)
    }
    expected = getattr(surprise.similarities, name)(len(table), raters, 1)
    np.fill_diagonal(expected, 0)

    found = index_of(table, measure).nearest(sparse(table), 100, exclude=np.arange(120, dtype=np.int32))

    assert_best(found, expected, 100)


@pytest.mark.parametrize("k", [0, 1, 20, 5000])
@pytest.mark.parametrize("values", [[1], [-2, -1, 1, 2]], ids=["tied", "signed"])
def test_top_products_are_exactly_those_of_the_dense_product(values, k):
    left, right = random_table(1, 200, 150, values), random_table(2, 3000, 150, values).T
    product = np.nan_to_num(left) @ np.nan_to_num(right)
    order = np.argsort(-product, axis=1, kind="stable")[:, :k]
    best = np.take_along_axis(product, order, axis=1)
    rows, places = np.nonzero(best > 0)

    found = top_products(sparse(left), sparse(right), 3000, k, threads=2)

    assert_identical(
        found, Rows(offsets(rows, 200), np.int32(order[rows, places]), np.float32(best[rows, places]))
    )


def test_top_products_takes_its_own_unsorted_output():
    ranked = top_products(sparse([[1]]), sparse([[1, 2, 3]]), 3, 3)

    assert top_products(sparse([[2]]), ranked, 3, 2).columns.tolist() == [2, 1]


@every_measure
def test_threads_do_not_change_the_answer(measure):
    table = random_table(3, 1000, 150, VALUES["signed"])
    index, queries = index_of(table, measure), sparse(table)

    for threads in (2, 3, 16):
        assert_identical(index.nearest(queries, 10, threads=threads), index.nearest(queries, 10))


@every_measure
def test_concurrent_live_queries_to_a_mapped_index_match_the_batch(measure, tmp_path):
    table = random_table(4, 1000, 150, VALUES["stars"])
    index, queries = index_of(table, measure), sparse(table)
    for name, array in index.by_column._asdict().items():
        np.save(tmp_path / name, array)
    mapped = index._replace(
        by_column=Rows(*(np.load(tmp_path / f"{name}.npy", mmap_mode="c") for name in Rows._fields))
    )

    with ThreadPoolExecutor(4) as pool:
        live = list(pool.map(lambda row: mapped.nearest(Rows.single(*queries.row(row)), 10), range(1000)))

    batch = index.nearest(queries, 10)
    for row, found in enumerate(live):
        assert_identical(found, Rows.single(*batch.row(row)))


@every_measure
@pytest.mark.parametrize("strangers", [0, 20_000])
def test_ties_go_to_the_lower_index(measure, strangers):
    table = [[UNRATED, UNRATED, 3]] * strangers + [[1, 5, UNRATED]] * 300

    assert list(neighbours([2, 4, UNRATED], table, measure, k=5)) == list(range(strangers, strangers + 5))


@every_measure
def test_songs_newer_than_the_index_count_in_the_norm_and_mean(measure):
    table, queries = random_table(5, 100, 30, VALUES["stars"]), random_table(6, 100, 60, VALUES["stars"])
    widened = np.hstack([table, np.full((100, 30), UNRATED)])

    found = index_of(table, measure).nearest(sparse(queries), 10)

    assert_best(found, dense_similarities(queries, widened, measure), 10)


@every_measure
def test_products_that_cancel_make_no_neighbour(measure):
    rng = np.random.default_rng(7)
    query, table = rng.normal(size=200), rng.normal(size=(100, 200))
    query -= query.mean()
    table -= np.outer(table @ query / (query @ query), query)

    assert neighbours(query, table, measure) == {}


@pytest.mark.parametrize("flat", [[4.2, 4.2, 4.2, 4.2, 4.2], [4.2, 4.2, UNRATED, 4.1, 4.3]])
def test_pearson_needs_variance_on_the_shared_songs(flat):
    for varied in ([5, 4, 1, UNRATED, UNRATED], [1, 2, 5, UNRATED, UNRATED]):
        assert neighbours(flat, [varied], Measure.PEARSON) == {}
        assert neighbours(varied, [flat], Measure.PEARSON) == {}


def test_pearson_needs_two_shared_songs_and_counts_one_rated_at_the_mean():
    table = [[5, UNRATED, UNRATED, 1], [5, 3, UNRATED, 1]]

    assert neighbours([5, 3, 1, UNRATED], table, Measure.PEARSON) == {1: 1.0}


@every_measure
@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (3, 3)])
def test_empty_input_gives_no_neighbours(measure, shape, threads):
    empty, rated = np.full(shape, UNRATED), [[1, 2, 5], [4, 2, 1]]

    for table, queries in ((empty, rated), (rated, empty), (empty, empty)):
        found = index_of(table, measure).nearest(sparse(queries), 5, threads=threads)
        assert found.starts.tolist() == [0] * (len(queries) + 1)
        assert len(found.columns) == len(found.values) == 0


@every_measure
def test_rows_of_zeros_have_no_neighbours(measure):
    assert neighbours([0, 0], [[1, 2], [0, 0]], measure) == {}
    assert list(neighbours([1, 2], [[1, 2], [0, 0]], measure)) == [0]


@every_measure
@pytest.mark.parametrize("outsider", [-1, 2, 10**9])
def test_excluding_a_row_outside_the_index_excludes_nobody(measure, outsider):
    found = index_of([[1, 2], [1, 2]], measure).nearest(sparse([[1, 2]]), 5, exclude=np.int32([outsider]))

    assert found.columns.tolist() == [0, 1]


def test_arguments_that_do_not_fit_are_refused():
    rows = sparse([[1, 2, 3]])
    index = SimilarityIndex.build(rows, 3, Measure.COSINE)

    with pytest.raises(ValueError, match="outside column_count"):
        SimilarityIndex.build(rows, 2, Measure.COSINE)
    with pytest.raises(ValueError, match="outside column_count"):
        top_products(rows, rows, 2, 5)
    with pytest.raises(ValueError, match="one entry for each row"):
        index.nearest(rows, 5, exclude=np.int32([]))
    with pytest.raises(ValueError, match="negative"):
        index.nearest(rows, -1)
