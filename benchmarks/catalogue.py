"""Measure the built-in catalogue's model-labelled values against Spotify's, on the songs that both have."""

import argparse
import csv
import gzip
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.datasets import DEFAULT_DATA
from benchmarks.tables import markdown
from recommender.identity import identify
from recommender.knowledge.checks import check_directory
from recommender.knowledge.parser import ArtistEntry

MIN_REFERENCE_SONGS = 30  # of one artist: with fewer, the absence of a title says nothing

type Reference = dict[str, dict[str, dict[str, str]]]  # rows by artist key, and then by song key


def load_reference(path: Path) -> Reference:
    reference: Reference = defaultdict(dict)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            identity = identify(row["artist"], row["title"])
            reference[identity.artist][identity.song] = row
    return dict(reference)


def compare_values(pairs: list[tuple[float, float]]) -> dict[str, str]:
    """Each pair is the catalogue's value and the reference's, both from 0 to 1."""
    ours, theirs = np.array(pairs).T
    return {
        "Songs compared": f"{len(pairs):,}",
        "Correlation": f"{np.corrcoef(ours, theirs)[0, 1]:.2f}",
        "Mean absolute error": f"{np.abs(ours - theirs).mean():.3f}",
        "That of the best constant": f"{np.abs(np.median(theirs) - theirs).mean():.3f}",
    }


def measure_catalogue(artists: list[ArtistEntry], reference: Reference) -> str:
    energies, valences, is_listed = [], [], []
    for artist in artists:
        rows = reference.get(identify(artist.name, "").artist, {})
        for song in artist.songs:
            if row := rows.get(identify(artist.name, song.title).song):
                energy = artist.energy if song.energy is None else song.energy
                energies.append((energy / 100, float(row["energy"])))
                valences.append((artist.valence / 100, float(row["valence"])))
            if len(rows) >= MIN_REFERENCE_SONGS:
                is_listed.append(row is not None)
    table = markdown("", {"Energy": compare_values(energies), "Valence": compare_values(valences)})
    return (
        f"{table}\n\nOf {len(is_listed):,} titles by artists with {MIN_REFERENCE_SONGS} or more songs in the "
        f"reference, it lists {np.mean(is_listed):.0%}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the directory of public data sets")
    reference = load_reference(parser.parse_args().data / "reference" / "songs.csv.gz")
    print(measure_catalogue(check_directory().artists, reference))


if __name__ == "__main__":
    main()
