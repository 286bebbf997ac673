"""`honda` and `youtube-celebrities`: Liu et al.'s experiments, for those who hold the data."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from partface.errors import UsageError
from partface.evaluation.clips import Clips
from partface.evaluation.photos import FRAME_SIZE
from partface.evaluation.trials import Experiment, Probe, Settings, Trial
from partface.media.inputs import walk

FOLDS = 10
GALLERY_CLIPS, PROBE_CLIPS = 3, 6
_ROLES = ("occlu", "train", "test")
"""A Honda/UCSD clip's role is the first of these that its folders' names hold."""
_NUMBERED_NAME = re.compile(r"\d+_\d+_\d+_(.+)")


def _clips_in(folder: Path) -> list[Path]:
    """With those that cannot be opened, which are misses."""
    return [Path(file.path) for file in walk([folder]) if file.kind in ("clip", "error")]


def honda(settings: Settings) -> Experiment:
    """Whole training clips are enrolled. Test clips are probes at three lengths and with false detections."""
    found: dict[str, dict[str, list[Path]]] = {role: defaultdict(list) for role in _ROLES}
    for clip in _clips_in(settings.data):
        folders = str(clip.parent.relative_to(settings.data)).lower()
        if role := next((role for role in _ROLES if role in folders), None):
            found[role][clip.stem.lower().rstrip("0123456789_- ")].append(clip)
    people, clips = list(found["train"])[: settings.people], Clips(settings)
    probes = [
        Probe(sample, name, condition)
        for name in people
        for clip in found["test"].get(name, ())
        for condition, sample in {
            "50 frames": clips.sample(clip, first=50),
            "100 frames": clips.sample(clip, first=100),
            "all frames": clips.sample(clip),
            "false detections": clips.sample(clip, false=True),
        }.items()
    ]
    if len(people) < 2 or not probes:
        raise UsageError(
            "Honda/UCSD needs two people, with clips such as training/ada.avi, testing/ada1.avi and "
            f"occlusion/ada1.avi. {settings.data} has not."
        )
    hidden = ((name, clip) for name in people for clip in found["occlu"].get(name, ()))
    probes += [Probe(clips.sample(clip, tracked=True), name, "occlusion") for name, clip in hidden]
    gallery = {name: [clips.sample(clip) for clip in found["train"][name]] for name in people}
    untrained = sorted((found["test"].keys() | found["occlu"].keys()) - found["train"].keys())
    details = {"frame_size": FRAME_SIZE, "people_without_a_training_clip": untrained}
    return Experiment([Trial(gallery, probes)], details, clips.left_out)


def youtube_celebrities(settings: Settings) -> Experiment:
    """In each of ten folds, three random clips of each person are enrolled and six others are probes."""
    found = defaultdict(list)
    for clip in _clips_in(settings.data):
        if name := _NUMBERED_NAME.fullmatch(clip.stem):
            found[name[1]].append(clip)
    people = [name for name in found if len(found[name]) > GALLERY_CLIPS][: settings.people]
    if len(people) < 2:
        raise UsageError(
            "YouTube Celebrities needs two people with four clips or more, named like 0057_01_002_al_gore.avi. "
            f"{settings.data} has {len(people)}."
        )
    clips, rng, trials = Clips(settings), np.random.default_rng(settings.seed), []
    samples = {name: [clips.sample(clip) for clip in found[name]] for name in people}
    for _ in range(settings.repeats or FOLDS):
        mixed = {name: [own[place] for place in rng.permutation(len(own))] for name, own in samples.items()}
        probes = [Probe(each, name) for name, own in mixed.items() for each in own[GALLERY_CLIPS:][:PROBE_CLIPS]]
        trials.append(Trial({name: own[:GALLERY_CLIPS] for name, own in mixed.items()}, probes))
    return Experiment(trials, {"frame_size": FRAME_SIZE}, clips.left_out)
