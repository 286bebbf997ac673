import math

import numpy as np
import pytest

from partface.detection.crops import as_face
from partface.matching.embeddings import person_means, unit
from partface.matching.linkage import copies, mean_linkage, near_pairs
from partface.matching.space import LOG_STEPS, NEAREST, Space, as_vectors, gallery_scores
from partface.media.pictures import read_picture
from partface.recognition.models import Models

SEEDS = pytest.mark.parametrize("seed", range(5))
LENGTH, TRAITS = 64, 4 + len(NEAREST)


def vectors_of(embeddings):
    return as_vectors(embeddings, np.ones(len(embeddings)), np.ones(len(embeddings)))


def flat_space(bar, step):
    """One in which every pair has the same bar and step."""
    first = np.diag(np.eye(TRAITS)[0])
    return Space(np.zeros(LENGTH), np.eye(LENGTH), np.eye(LENGTH), bar * first, math.log(step) * first, 0.01)


@SEEDS
def test_rarities_equal_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    bar, log_step = (form + form.T for form in rng.normal(0, 0.01, (2, TRAITS, TRAITS)))
    log_step[0, 0] = -2.3
    space = Space(None, None, unit(rng.normal(size=(50, LENGTH))), bar, log_step, 1.6)
    vectors = as_vectors(rng.normal(0, 0.2, (6, LENGTH)), rng.random(6), rng.random(6))

    def traits(vector):
        nearest = sorted((centre @ unit(vector[:-2]) for centre in space.centres), reverse=True)
        return np.array([1, *(np.mean(nearest[:count]) for count in NEAREST), math.hypot(*vector[:-2]), *vector[-2:]])

    some, others = space.points(vectors[:3]), space.points(vectors[3:])
    for (i, j), found in np.ndenumerate(space.rarities(some, others)):
        a, b = vectors[i], vectors[3 + j]
        step = math.exp(np.clip(traits(a) @ log_step @ traits(b), *LOG_STEPS))
        expected = 3 + (math.atanh(unit(a[:-2]) @ unit(b[:-2])) - traits(a) @ bar @ traits(b)) / step
        trust = math.prod(min(math.hypot(*each[:-2]) / 1.6, 1) ** 2 for each in (a, b))
        assert found == pytest.approx(min(expected, trust * expected), abs=1e-4)
    assert space.paired(some, others) == pytest.approx(space.rarities(others, some).diagonal(), abs=1e-4)


def test_person_means_follow_the_weights():
    means = person_means(np.array([[7.0, 0], [0, 7], [0, 2]]), np.array([3, 4, 1]), np.array([0, 0, 1]))
    assert means == pytest.approx(np.array([[3, 4], [0, 2]]))


@pytest.mark.parametrize(
    ("people", "alike", "shift"), [(1, 1, 0), (50, 50, 0), (3000, 3000, 0), (500, 5, 0), (200, 200, 2)]
)
def test_strangers_keep_to_the_promise_in_any_gallery_even_if_all_their_rarities_are_too_high(people, alike, shift):
    """With a true rarity, less the bar's margin, for the `alike` people, and far lower ones for the rest."""
    rng, count = np.random.default_rng(0), 4000
    rarities = -np.log10(rng.random((count, people)) * 2) + np.where(np.arange(people) < alike, shift, -3)
    scores = np.array([gallery_scores(row, people)[0] for row in -np.sort(-rarities)[:, :10]])
    assert np.mean(scores >= 2) < 0.01
    assert np.mean(scores >= 1) > (0.001 if alike < 10 or shift else 0.02)


@SEEDS
def test_scores_are_positive_and_in_order_however_low(seed):
    rng = np.random.default_rng(seed)
    scores = gallery_scores(np.r_[rng.uniform(-20, 40, 30)], int(10 ** rng.uniform(2, 6)))
    assert np.isfinite(scores).all() and scores[-1] > 0 and (np.diff(scores) < 0).all()
    assert gallery_scores(np.array([-9.0]), 1) < gallery_scores(np.array([-8.9]), 1)


def test_a_twin_takes_nothing_away_but_a_crowd_does():
    alone, twin, crowd = (
        gallery_scores(np.array([9.0, *rest]), 10)[0] for rest in ([0.5] * 9, [8, *[0.5] * 8], [7] * 9)
    )
    assert twin == pytest.approx(alone, abs=0.2)
    assert crowd < 2 < 7 < alone


def people(rng, counts, noise):
    person = np.repeat(np.arange(len(counts)), counts)
    embeddings = rng.normal(size=(len(counts), LENGTH))[person] + noise * rng.normal(size=(len(person), LENGTH))
    return vectors_of(embeddings), person


def plain_linkage(vectors, space, bar):
    groups = [[row] for row in range(len(vectors))]
    while len(groups) > 1:
        means = space.points(np.array([vectors[group].mean(0) for group in groups]))
        rarities = np.triu(space.rarities(means, means), 1)
        a, b = np.unravel_index(rarities.argmax(), rarities.shape)
        if rarities[a, b] <= bar:
            break
        groups[a] += groups.pop(b)
    return {frozenset(group) for group in groups}


@SEEDS
def test_linkage_equals_a_plain_search_of_all_pairs(seed):
    (vectors, _), space = people(np.random.default_rng(seed), [4, 3, 2, 2, 1, 1], 0.9), flat_space(0.4, 0.1)
    found = mean_linkage(vectors, space, near_pairs(unit(vectors)), [set()] * 13, 3)
    assert {frozenset(np.flatnonzero(found == each)) for each in found} == plain_linkage(vectors, space, 4.43)
    assert 6 <= len(set(found)) < 13


def test_linkage_keeps_marked_rows_apart():
    vectors = vectors_of(np.ones((3, LENGTH)))
    found = mean_linkage(vectors, flat_space(0.4, 0.1), near_pairs(vectors), [{"a"}, set(), {"a"}], 3)
    assert found.tolist() == [0, 0, 2]


def test_linkage_keeps_two_tight_clusters_of_look_alikes_apart():
    vectors = vectors_of(np.repeat(np.eye(2, LENGTH) + 1.5 * np.eye(LENGTH)[2], 3, axis=0))
    arguments = vectors, flat_space(0.4, 0.1), near_pairs(vectors), [set()] * 6, 3
    assert mean_linkage(*arguments).tolist() == [0] * 6
    assert mean_linkage(*arguments, gap=0.2).tolist() == [0, 0, 0, 3, 3, 3]


def test_copies_chain_but_never_within_one_photo():
    pairs = np.array([[3, 4], [1, 3], [0, 1], [2, 5]])
    assert copies(pairs, 6, [{"a"}, set(), set(), set(), {"a"}, {"b"}]).tolist() == [0, 1, 2, 1, 1, 2]


def test_a_gallery_of_a_kind_that_the_space_never_saw_names_few_strangers(networks, data):
    """RMFD's retouched portraits are about ten times as often alike as their rarities say."""
    encoder, files = Models().best_encoder, [*(data / "rmfd/bare").glob("*/*.jpg")]
    photos = {person: sorted(file for file in files if file.parent == person) for person in {f.parent for f in files}}
    people = [photos[person] for person in sorted(photos)]
    enrolled, met = (
        encoder.space.points(np.stack([encoder.vector_of(as_face(read_picture(file))) for file in some]))
        for some in ([own[0] for own in people[::2]], [file for own in people[1::2] for file in own])
    )
    best = np.argsort(-met.directions @ enrolled.directions.T)[:, :10]
    rarities = np.take_along_axis(encoder.space.rarities(met, enrolled), best, 1)
    assert np.mean(gallery_scores(rarities, len(enrolled.traits))[:, 0] >= 2) < 0.02
