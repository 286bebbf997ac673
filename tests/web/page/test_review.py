"""Scanning, and answering the page's questions."""

import re
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect


def photos_of(server, name):
    named = name in server.gallery.people()
    return sorted(Path(row.source).stem for row in server.gallery.find(name)) if named else []


def showing(page, name, count):
    expect(page.get_by_role("checkbox", name=f"in {name}")).to_have_count(count)


def test_a_folder_is_scanned_named_by_keys_and_browsed(user, page, server, scanned_files, tmp_path):
    folder = shutil.copytree(scanned_files[0], tmp_path / "Pictures")
    (folder / "torn.jpg").write_text("no picture")
    user.sees("No folder has been scanned")
    assert server.token not in page.url
    server.restart(folder)
    user.go("Files")
    expect(page.get_by_role("list", name="Unreadable files")).to_contain_text(re.compile("torn.jpg.*not a picture"))
    expect(user.button("Scan again")).to_be_enabled()
    page.evaluate("sessionStorage.removeItem('kept')")  # The first question may have come from half a scan.
    page.reload()

    user.go("Review")
    showing(page, "Ada", 6)
    page.keyboard.type("Ada\n")
    showing(page, "Bo", 4)
    page.keyboard.press("ArrowRight")
    showing(page, "Cy", 2)
    page.keyboard.press("Delete")
    user.sees("Only skipped faces are left")
    user.until(lambda: len(server.gallery.find(unnamed=True)), 4)
    page.keyboard.press("Control+z")
    showing(page, "Cy", 2)
    user.until(lambda: len(server.gallery.find(unnamed=True)), 6)

    user.go("People")
    user.click("Ada")
    user.sees("6 photos and clips in the archive")
    user.click("Ada3.png")
    page.reload()
    expect(page.get_by_role("list", name="Where it is")).to_have_text(str(folder / "Ada3.png"))
    expect(page.locator(".box")).to_have_text("Ada")
    page.go_back()
    user.sees("6 photos and clips in the archive")


def test_unticked_faces_and_half_a_name_outlast_changes_and_a_reload(scanned, user, page, server, photos, tmp_path):
    stray = page.get_by_role("checkbox", name="Ada5")
    stray.uncheck()
    user.field("Name").press_sequentially("Ada de ")
    Image.open(photos["Ada"][7]).save(tmp_path / "Ada7.png")
    with page.expect_response(re.compile("questions")):
        server.gallery.scan(tmp_path / "Ada7.png")
        server.gallery.confirm("Bo", scanned["Bo0"])
    page.reload()
    expect(stray).not_to_be_checked()
    showing(page, "Ada", 6)
    user.field("Name").press("End")
    page.keyboard.type("Frias\n")
    user.until(lambda: photos_of(server, "Ada de Frias"), [f"Ada{n}" for n in (0, 1, 2, 3, 4, 7)])
    assert [row.confirmed for row in server.gallery.find("Ada de Frias") if "Ada7" in row.source] == [False]


def test_undo_takes_back_a_name_and_its_refusals(scanned, user, page, server):
    page.get_by_role("checkbox", name="Ada5").uncheck()
    user.field("Name").fill("Wrong")
    user.click("Save name")
    user.until(lambda: len(photos_of(server, "Wrong")), 5)
    user.click("Undo")
    showing(page, "Ada", 6)
    user.until(server.gallery.people, {})


def test_a_stale_question_takes_no_face_from_somebody_who_was_named_meanwhile(scanned, user, page, server):
    showing(page, "Ada", 6)
    server.gallery.confirm("Ada", [scanned[f"Ada{n}"] for n in range(6)])
    with page.expect_response(re.compile("api/confirm")):
        page.keyboard.type("Other\n")
    assert [*server.gallery.people()] == ["Ada"]


def test_a_name_that_somebody_has_is_asked_about_in_any_spelling(scanned, user, page, server):
    server.gallery.confirm("Bill_Gates", scanned["Cy0"], scanned["Cy1"])
    showing(page, "Ada", 6)
    page.keyboard.type("bill gates\n")
    user.sees("Is this Bill_Gates?")
    user.click("Cancel")
    showing(page, "Ada", 6)
    user.click("Save name", "Yes, add to Bill_Gates")
    user.until(lambda: len(photos_of(server, "Bill_Gates")), 8)
    server.gallery.confirm("Bo", scanned["Bo0"])
    user.go("People")
    user.sees("2 people")
    user.field("Search by name").fill("bill gates")
    expect(page.locator(".tile")).to_have_text(["Bill_Gates"])


def test_a_suggestion_is_refused_or_confirmed_with_one_key(user, page, server, photos, tmp_path):
    server.gallery.enroll("Ada", photos["Ada"][0], force=True)
    for side in range(8, 24):
        for number, photo in enumerate(photos["Ada"][1:4]):
            Image.open(photo).resize((side, side * 112 // 92)).resize((92, 112)).save(tmp_path / f"{side}-{number}.png")
    server.gallery.scan([*tmp_path.glob("*.png")])
    server.gallery.ignore(set(server.gallery.find(unnamed=True)) - set(doubtful := server.gallery.find(possible=True)))
    doubtful = {row.id for row in doubtful}
    page.evaluate("sessionStorage.removeItem('kept')")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text(re.compile(r"(Is this|Are these) Ada\?"))
    page.keyboard.press("n")
    user.until(lambda: doubtful & {row.id for row in server.gallery.find(possible=True)}, set())
    page.keyboard.press("Control+z")
    user.sees(re.compile(r" Ada\?"))
    page.keyboard.press("y")
    user.until(lambda: {row.id for row in server.gallery.find("Ada") if row.confirmed}, doubtful)


def test_an_answer_given_in_an_outage_is_saved_after_it(scanned, user, page, server):
    showing(page, "Ada", 6)
    server.stop()
    page.keyboard.type("Ada\n")
    showing(page, "Bo", 4)
    user.sees("1 change will be saved when it is back")
    server.start(server.gallery.path)
    user.until(lambda: len(photos_of(server, "Ada")), 6)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_another_gallery_on_the_same_port_gets_nothing_of_this_one(scanned, user, page, server, photos, tmp_path):
    showing(page, "Ada", 6)
    other = type(server.gallery)(tmp_path / "other.db")
    other.scan(photos["Di"][:3])
    server.stop()
    page.keyboard.type("Ada\n")
    user.sees("1 change will be saved")
    server.start(other.path)
    user.sees("other.db")
    expect(page.get_by_role("checkbox")).to_have_count(3)
    assert other.people() == {}


def test_a_face_in_its_photo_is_named_refused_boxed_again_and_removed(scanned, user, page, server):
    user.click("Open Ada2.png")
    user.field("Name").fill("Ada")
    user.click("Save name")
    expect(page.locator(".box.confirmed")).to_have_text("Ada")
    with page.expect_response(lambda response: response.request.method == "POST"):
        user.drag((0.05, 0.1), (0.95, 0.95))
    assert len(server.gallery.browser.beside(scanned["Ada2"])) == 1
    server.gallery.confirm("Ada", scanned["Ada0"])
    user.click("Not Ada")
    expect(page.locator(".box")).to_have_text("Unknown")
    user.click("Allow Ada again", "Remove this box")
    user.until(lambda: "Ada2" in photos_of(server, "Ada"), False)
    user.click("Bring this face back")
    user.until(lambda: "Ada2" in photos_of(server, "Ada"), True)


PASTE = """(field, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File(["a picture"], text ? "cell.png" : "screenshot.png"));
    if (text) clipboardData.setData("text/plain", text);
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def test_a_name_that_is_pasted_from_a_spreadsheet_starts_no_search(scanned, user, page):
    """Spreadsheets copy a picture of the cell along with its text."""
    for text in "Ada", "":
        user.field("Name").evaluate(PASTE, text)
    expect(page.get_by_role("list", name="Dropped files").get_by_role("button")).to_have_accessible_name(
        re.compile("screenshot")
    )
