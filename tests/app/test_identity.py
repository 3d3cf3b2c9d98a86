import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.identity import identify, list_joint_keys, list_main_artist_keys, words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a‐ha", "a-ha"),
        ("Röyksopp", "royksopp"),
        ("Ro\u0308yksopp", "RØYKSOPP"),
        ("Simon & Garfunkel", "Simon and Garfunkel"),
        ("Florence + the Machine", "Florence & The Machine"),
        ("AC/DC", "ACDC"),
        ("R.E.M.", "REM"),
        ("The Prodigy", "Prodigy"),
        ("Beatles, The", "The Beatles"),
        ("10,000 Maniacs", "10000 Maniacs"),
        ("Ke$ha", "Kesha"),
        ("Guns N´ Roses", "Guns N' Roses"),
        ("Πλατεία Βάθης", "ΠΛΑΤΕΙΑ ΒΑΘΗΣ"),
        ("ＹＭＯ", "YMO"),
        ("！！！", "!!!"),
        ("Blur\u200b", " Blur "),
        ("Drake feat. Rihanna", "Drake"),
        ("Drake Ft Rihanna", "Drake"),
        ("Drake (featuring Rihanna)", "Drake"),
    ],
)
def test_spellings_of_one_artist_are_the_same(one, other):
    assert identify(one, "Song")[1:] == identify(other, "Song")[1:]


@pytest.mark.parametrize(
    "name",
    ["Tyler, the Creator", "Simon & Garfunkel", "Little Feat", "Little Feat & Friends", "Earth, Wind & Fire"],
)
def test_a_name_with_a_comma_or_an_ampersand_is_one_artist(name):
    assert identify(name, "Song").artist_name == name


@pytest.mark.parametrize(
    "title",
    [
        "She’s Gone",
        "shes gone",
        "She's Gone (Remastered 2011)",
        "She's Gone - 2011 Remaster",
        "She's Gone – Remastered",
        "She's Gone [2009 Digital Remaster]",
        "She's Gone - 2011 Remastered Version",
        "She's Gone (2004 - Remaster)",
        "She's Gone - 2004 - Remaster",
        "She's Gone (Album Version)",
        "She's Gone (feat. B)",
        "She's Gone (with B)",
        "She's Gone ft B",
        "She's Gone (Album Version - Explicit)",
        "She's Gone (Explicit Album Version)",
        "She's Gone ft. B & C",
        "She's Gone - feat. B",
        "She's Gone [feat. B] - Remastered 1999",
    ],
)
def test_spellings_of_one_title_are_the_same(title):
    assert identify("A", title) == identify("A", "She's Gone")


def test_a_guest_may_stand_in_the_artist_or_in_the_title():
    assert identify("A", "Song (feat. B)") == identify("A feat. B", "Song")


def test_different_names_stay_distinct():
    names = [
        *["Вниз", "Πλατεία Βάθης", "!!!", "???", "...", "♥", "★", "мой", "мои", "かき", "がき", "कल", "काल"],
        *["Bittersweet", "Bittersweet 2.0", "Bittersweet 20", "Prelude in C# minor", "Prelude in C minor"],
        *["50 Ft. Queenie", "50", "A Feat of Strength", "A", "Remaster", "(Remastered)", "Wall, Pt. 1"],
        *["Wall (Pt. 2)", "Wall", "(Live)", "( )", "Wall (With You)"],
    ]
    identities = [identify("Artist", name) for name in names]
    assert len({identity.song for identity in identities}) == len(names)
    assert len({identity.work for identity in identities}) == len(names)


def test_versions_are_distinct_songs_of_one_work():
    versions = ["Song", "Song (Live)", "Song - Live at Leeds", "Song [X Remix]", "Song feat. B (Radio Edit)"]
    versions += ["Song (feat. B Remix)", "Song (Feat. B - Live)"]
    identities = [identify("A", title) for title in versions]
    assert len({identity.song for identity in identities}) == len(versions)
    assert len({identity.work for identity in identities}) == 1


@pytest.mark.parametrize(
    "title", ["Song - Live", "Song (Live) - 2011 Remaster", "Song (Live / Remastered 2011)"]
)
def test_a_remastered_live_version_is_the_live_version(title):
    assert identify("A", title) == identify("A", "Song (Live)")


def test_the_same_title_by_another_artist_is_another_song():
    assert identify("AB", "C").song != identify("A", "BC").song


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1, max_size=40))
def test_any_name_keeps_something_to_tell_it_by(name):
    assert words(name)
    assert identify("A", name).song != identify("A", name + "x").song


NAMES = st.text("abcé12 ", min_size=1, max_size=8).map(str.strip).filter(bool)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(NAMES, min_size=2, max_size=4),
    st.sampled_from([", ", " & ", " and ", "; ", " • ", " / ", " x ", " vs. "]),
    st.sampled_from(["{} feat. {}|Song", "{}|Song (feat. {})", "{}|Song [with {}] - 2011 Remaster"]),
)
def test_joined_and_split_credit_find_each_other(names, separator, template):
    artist, title = template.format(f"{names[0]}z", ", ".join(f"z{name}" for name in names[1:])).split("|")
    joined = separator.join([f"{names[0]}z", *(f"z{name}" for name in names[1:])])
    assert identify(joined, "Song").song in list_joint_keys(artist, title)
    assert identify(artist, title).song in list_main_artist_keys(joined, "Song")


@pytest.mark.parametrize("title", ["Song", "Song (With You)", "Song (feat. B Remix)"])
def test_name_without_a_guest_has_no_joint_key(title):
    assert list_joint_keys("Simon & Garfunkel", title) == []
