"""The library's messages, in the words of the Python functions."""

import re

_DTYPE_KINDS = {"u": "uint", "i": "int", "f": "float", "bf": "bfloat"}

# Applied in order. {src} is the caller's name for the input.
_WORDING = [
    (
        r"^image\.c is (\d+); it must equal dst\.c, (\d+).*",
        r"{src} has \1 channels; the output has \2",
    ),
    (r"(?:src|image)\.dtype is", "{src} has dtype"),
    (r"(?:dst|preset|batch)\.dtype", "dtype"),
    (r"(?:src|image)\.(scale|zero_point)", r"quantization's \1"),
    (r"(?:dst|preset|batch)\.(scale|zero_point)", r"the output's \1"),
    (r"^dltensor\.(\w+)", r"in {src}, \1"),
    (r"(?:src|image)\.(\w+)", r"{src}'s \1"),
    (r"dst\.\w+_stride is .*overlaps itself", "out overlaps itself"),
    (r"(?:dst|batch)\.(\w+)", r"the output's \1"),
    (r"\b(?:src|dltensor)\b", "{src}"),
    (r"\b(?:dst|preset(?= \())\b", "the output"),
    (r"channels\[(\d+)\]\.(\w+)", r"\2[\1]"),
    (r"^box runs", "roi runs"),
    (r"region\.box", "the box"),
    (r"region\.", "the placement's "),
    (r"\b(?:preset|params|resize|config)\.(?=\w)", ""),
    (r"\bsize\.([hw])\b", r"size's \1"),
    (r"scale_h is (\S+) and scale_w is ([^;]+)", r"scale is (\1, \2)"),
    (r"(kernel|stride|dilation|patch)_([hw])\b", r"\1's \2"),
    (r"\bpad_(top|left|bottom|right)\b", r"the \1 padding"),
    (r", so both must be 0|, or be 0 x 0", ""),
    (r"rounding is \d+", "rounding is another rule's"),
]


def _translated(words: str, src: str) -> str:
    for pattern, replacement in _WORDING:
        words = re.sub(pattern, replacement.format(src=src), words)
    words = re.sub(r"QUERN_ROUND_AS_(\w+) \(\d\)", lambda name: name[1].lower(), words)
    return re.sub(r"\b(bf|[uif])(8|16|32|64)\b", lambda m: _DTYPE_KINDS[m[1]] + m[2], words)


def reworded(error: ValueError, src: str = "x") -> ValueError | TypeError:
    """`error` is one that quern._core raised. "{}" in `src` is the index of an image in a batch."""
    message = str(error)
    located = re.match(r"image (\d+): ", message)
    if located:
        src, message = src.format(located[1]), message[located.end() :]
    elif "{}" in src:
        src = "an image"
    words, quote, rest = message.partition('"')  # what is quoted is the caller's own text
    message = _translated(words, src) + quote + rest
    if located and not message.startswith(src):
        message = f"{src}: {message}"
    return (TypeError if message.startswith(f"{src} has dtype") else ValueError)(message)
