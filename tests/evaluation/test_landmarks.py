"""landmarks.csv, as programs and spreadsheets write it."""

import pytest

from partface import UsageError
from partface.evaluation.landmarks import read_landmarks
from partface.evaluation.photos import Photos
from partface.evaluation.trials import Settings

TABLE = (
    "photo,w,left_eye_x,left_eye_y,right_eye_x,right_eye_y,nose_x,nose_y,"
    "left_mouth_x,left_mouth_y,right_mouth_x,right_mouth_y\n"
    "José,99,1.5,2,3,4,5,6,7,8,9,10\n"
)


def columns(change):
    return "".join(",".join(change(line.split(","))) + "\n" for line in TABLE.splitlines())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        TABLE.strip(),
        "sep=;\r\n" + TABLE.replace(",", ";").replace(".", ",") + ";;;\r\n",
        TABLE.replace("photo", "image").replace("_", " ").replace("nose", "Nose"),
        columns(lambda cells: [*cells, "0"]),
        columns(lambda cells: [f'"{cell}"' for cell in cells[::-1]]),
    ],
    ids=["plain", "semicolons", "other names", "added column", "quoted and moved"],
)
def test_columns_are_found_by_name(text, encoding, tmp_path):
    (tmp_path / "José").touch()
    (tmp_path / "landmarks.csv").write_text(text, encoding)
    found = {photo: marks.tolist() for photo, marks in read_landmarks(tmp_path / "landmarks.csv").items()}
    assert found == {tmp_path / "José": [[1.5, 2], [3, 4], [5, 6], [7, 8], [9, 10]]}


@pytest.mark.parametrize(
    ("on_disk", "in_table"),
    [("Jose\u0301", "people/José/1.png"), ("José", "people/Jose\u0301/1.png"), ("Al", r"people\Al\1.png")],
)
def test_a_path_written_on_another_system_finds_its_photo(on_disk, in_table, tmp_path):
    (tmp_path / "landmarks.csv").write_text(TABLE.replace("José", in_table), "utf-8")
    photos = Photos(Settings(tmp_path / "people"))
    assert photos.placed_by([tmp_path / "people" / on_disk / "1.png"]) == {"landmarks.csv": 1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (columns(lambda cells: cells[:-1]), "line 1: .* right_mouth_y, and has none"),
        (columns(lambda cells: cells[2:]), "called photo"),
        (TABLE.replace(",5,", ","), "line 2: this row has 11 cells"),
        (TABLE.replace("1.5", "1,5"), "line 2: this row has 13 cells"),
        (TABLE.replace(",5,", ",nan,"), "line 2: nose_x is 'nan'"),
        (TABLE.replace("é", "?"), "line 2: there is no file"),
        (TABLE + "José,99,0,2,3,4,5,6,7,8,9,10\n", "line 3: an earlier row"),
    ],
)
def test_what_could_be_misread_is_named(text, cause, tmp_path):
    (tmp_path / "landmarks.csv").write_text(text, "utf-8")
    with pytest.raises(UsageError, match=cause):
        read_landmarks(tmp_path / "landmarks.csv")
