import pytest

from recommender.importers.tags import describing, normalise


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("hip hop", ["Hip-Hop", "hip hop", "hiphop", " HIP_HOP "]),
        ("r&b", ["R&B", "rnb", "R'n'B", "r and b", "Rhythm & Blues"]),
        ("rock and roll", ["Rock 'n' Roll", "rock&roll"]),
        ("80s", ["80's", "1980s", "80’s"]),
    ],
)
def test_well_known_tags_get_their_usual_name(name, spellings):
    assert {normalise(spelling).name for spelling in spellings} == {name}


def test_spellings_of_any_tag_share_a_key_and_other_tags_do_not():
    assert normalise("Synth-Pop").key == normalise("synthpop").key
    assert normalise("Français").key == normalise("francais").key
    assert len({normalise(tag).key for tag in ("рок", "поп", "ロック", "rock", "pop rock")}) == 5


@pytest.mark.parametrize(
    "tag",
    ["seen live", "Favorites", "favourite songs", "awesome", "albums I own", "<3", "2008", "!!", "Beatles"],
)
def test_noise_and_the_artists_own_name_are_left_out(tag):
    assert describing(tag, "The Beatles") is None


@pytest.mark.parametrize("tag", ["cool jazz", "love songs", "feel good", "live", "favela funk", "2 step"])
def test_tags_that_only_look_like_noise_are_kept(tag):
    assert describing(tag, "The Beatles").name == tag
