"""Prints where SimpleITK and pynrrd find the files that are named. Needs the packages of requirements.txt."""

import json
import sys

import nrrd
import numpy as np
import SimpleITK


def affine(vectors, origin):
    """From x, y, z indices to a space that leads left, back and up."""
    count = min(len(origin), 3)
    matrix = np.eye(4)
    matrix[:count, :count] = vectors[:count, :count]
    matrix[:count, 3] = origin[:count]
    return matrix.tolist()


def describe(name):
    image = SimpleITK.ReadImage(name)
    steps = image.GetSpacing()
    vectors = np.reshape(image.GetDirection(), (len(steps), -1)) * steps
    found = {"itk": affine(vectors, image.GetOrigin()), "steps": steps, "origin": image.GetOrigin()}
    header = nrrd.read_header(name) if name.endswith(".nrrd") else {}
    if "space directions" in header:
        vectors = np.array([row for row in header["space directions"] if not np.isnan(row).any()]).T
        found |= {"pynrrd": affine(vectors, header["space origin"]), "units": header.get("space units")}
    return found


print(json.dumps({name: describe(name) for name in sys.argv[1:]}))
