"""`find --link`, for people whose names cannot be those of folders."""

import partface
from tests.scenes import pair


def test_the_folder_of_two_people_outlasts_a_search_for_one(orl, cli, tmp_path):
    gallery, links = partface.Gallery(tmp_path / "family.db"), tmp_path / "links"
    for name, photos in ("Al Jr.", orl["s1"]), ("Bo", orl["s12"]):
        gallery.enroll(name, photos[:4], force=True)
    pair(orl["s1"][5], orl["s12"][5]).save(tmp_path / "both.png")
    gallery.scan(tmp_path / "both.png")
    cli("find", gallery.path, "Al Jr.", "Bo", "--link", links)
    (together,) = links.iterdir()
    cli("find", gallery.path, "Bo", "--link", links)
    assert {link.parent for link in links.glob("*/*")} == {together, links / "Bo"}
