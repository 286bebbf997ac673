"""Lists of pairs as people save them, and the figures that come of their scores."""

import unicodedata

import numpy as np
import pytest
from sklearn.metrics import roc_curve

from partface import UsageError
from partface.evaluation.pair_list import read_pairs
from partface.evaluation.pair_metrics import fold_accuracies, folds_of, pair_summary

A, B, C = "Zoé/Zoé_0001.jpg", "Zoé/Zoé_0012.jpg", "Al/Al_0003.jpg"
TABLE = f"first,second,same\n{A},{B},same\n{A},{C},different\n"


@pytest.fixture
def read(tmp_path):
    data = tmp_path / "photos"
    for name in (A, B, C):
        (data / name).parent.mkdir(exist_ok=True, parents=True)
        (data / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "list").write_bytes(text.encode(encoding))
        pairs = read_pairs(tmp_path / "list", data)
        return [(*(path.relative_to(data).as_posix() for path in (p.first, p.second)), p.same) for p in pairs]

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "sep=;\r\nMy pairs;;\r\n" + TABLE.replace(",", ";").replace("/", "\\") + ";;\r\n",
        f"{A} {B}  1\n{A} {C}  -1",
        f'"TRUE", "photos/{A}", "photos/{B}"\n"FALSE", "photos/{A}", "photos/{C}"\n',
        f",fold,img1,img2,label\n0,1,{A},{B},1.0\n1,1,{A},{C},0.00e+00\n",
        f"a,b,is_different\n{A},{B},no\n{A},{C},yes\n",
        f"a,b,different or same\n{A},{B},1\n{A},{C},0\n",
        "1\t1\nZoé\t1\t12\nZoé\t1\tAl\t3\n",
        "name,imagenum1,imagenum2,\nZoé,1,12,\nZoé,1,Al,3\n",
    ],
    ids=["plain", "excel", "bare", "from the list", "pandas", "inverted", "either", "lfw", "lfw as csv"],
)
def test_every_form_gives_the_same_pairs(text, encoding, read):
    assert read(text, encoding) == [(A, B, True), (A, C, False)]


def test_accents_may_be_composed_in_another_way_than_on_the_disk(read):
    assert read(unicodedata.normalize("NFD", TABLE)) == [(A, B, True), (A, C, False)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lists no pairs"),
        (TABLE.replace("different", "maybe"), "line 3: 'maybe' must be"),
        (TABLE.replace(",different", ""), "line 3: a row needs two paths"),
        (TABLE.replace(B, ""), "line 2: a row needs the paths"),
        (TABLE.replace("é", "?"), "line 2: there is no file"),
        (f"0,{A},{B},1\n", "line 1: one column must say"),
        ("10\t300\nZoé\t1\t12\n", "line 1: this line promises 6,000 pairs, and 1 follow"),
        ("Zoé\t1\t12\nZoé\t1\tAl\n", "line 2: a row needs a name"),
        ("Zoé\t1\t12\n\t1\t12\n", "line 2: a row needs a name"),
        ("1\t1\nZoé\t1\nZoé\t1\tAl\t3\n", "line 2: a row needs a name"),
    ],
)
def test_what_could_be_misread_is_named(text, cause, read):
    with pytest.raises(UsageError, match=cause):
        read(text)


def test_a_list_in_the_order_of_lfw_gets_its_folds():
    same = np.tile(np.repeat([True, False], 300), 10)
    assert folds_of(same, 10).tolist() == np.repeat(range(10), 600).tolist()


def test_a_fold_is_judged_at_the_threshold_of_the_others_and_a_failed_pair_is_wrong():
    scores, same = np.array([9, 7, 5, 3, 1, -np.inf]), np.array([True, False, True, True, False, False])
    assert fold_accuracies(scores, same, np.array([0, 0, 1, 1, 1, 1])) == [50, 25]


def test_true_accepts_are_those_of_the_roc_curve():
    same = np.arange(4000) % 2 == 0
    scores = np.random.default_rng(0).normal(3 * same).round(1)
    figures, (false, true, _) = pair_summary(scores, same, folds_of(same, 10)), roc_curve(same, scores)
    for key, rate in {"true_accepts_at_1": 0.01, "true_accepts_at_0.1": 0.001}.items():
        assert figures[key] == pytest.approx(100 * true[false <= rate].max())
    assert figures["accuracy"] == pytest.approx(93.3, abs=1)
