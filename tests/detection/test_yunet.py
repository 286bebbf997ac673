import cv2
import numpy as np

from partface.detection.yunet import YuNet
from partface.media.pictures import read_picture


def test_landmarks_and_scores_agree_with_those_of_opencvs_own_decoder(networks, lfw):
    picture = np.hstack([read_picture(photos[0])[:224, :224] for photos in list(lfw.values())[:3]])
    reference = cv2.FaceDetectorYN.create(str(networks / "yunet_n_dynamic.onnx"), "", picture.shape[1::-1], 0.8)
    theirs, ours = reference.detect(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1], YuNet("cpu").landmarks(picture)
    assert len(theirs) >= 3
    for face in theirs:  # Ours runs in 8 bits.
        assert any(
            np.allclose(points.ravel(), face[4:14], atol=3) and abs(score - face[14]) < 0.03 for points, score in ours
        )
