"""Writes tiny made-up files in the layouts of the published ones. Needs SciPy."""
import bz2
import struct

import numpy as np
from scipy.io import savemat

usps = np.full((2, 257), -1.0)
usps[:, 0] = 7, 3
usps[0, 1 + 5], usps[1, 1 + 200] = 1, 0
with open("usps.bz2", "wb") as f:
    f.write(bz2.compress(bytes(48) + struct.pack(">I", usps.size) + usps.astype(">f8").tobytes("F")))

faces = np.zeros((11, 64, 64))
faces[0, 2, 5], faces[10, 63, 0] = 200, 50
savemat("faces.mat", {"faces": np.stack([face.ravel("F") for face in faces], 1)}, do_compression=True)

savemat("features.mat", {"fts": [[3.0, 0], [0, 4], [0, 0]], "labels": [[10, 1, 10]]}, do_compression=True)
