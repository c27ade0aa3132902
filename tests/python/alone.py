"""Tries an installed wheel where numpy is the only other package: alone.py PHOTO.jpg"""

import importlib.util
import sys
from pathlib import Path

import numpy as np

import quern

assert not any(importlib.util.find_spec(name) for name in ("PIL", "torch", "transformers"))

file = Path(sys.argv[1]).read_bytes()
pixels = quern.decode(file)
resized = quern.resize(pixels, 224, compat="pillow")
batch = quern.preprocess([file, pixels], 224, compat="pillow_13", layout="nhwc")
assert resized.std() > 10
assert np.array_equal(batch, [resized, resized])

package = Path(quern.__file__).parent
assert (package / "py.typed").exists()
mapped = Path("/proc/self/maps").read_text().splitlines()
for library in ("hwloc", "gomp", "jpeg", "png16", "webp", "exif"):
    paths = {line.split(maxsplit=5)[-1] for line in mapped if f"/lib{library}" in line}
    assert paths and all("/libquern.libs/" in path for path in paths), (library, paths)
licences = list(package.parent.glob("libquern-*.dist-info/licenses/bundled/*/copyright"))
assert len(licences) == len(list(package.parent.glob("libquern.libs/*")))
