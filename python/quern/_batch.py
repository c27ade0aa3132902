"""One call of preprocess: its images, their regions, and the calls of the library."""

from collections.abc import Callable, Sequence
from typing import Any

from quern import _arrays, _core, _files, _options, _settings
from quern._arrays import View
from quern._context import Call, Context, Recorder, handle_of
from quern._errors import reworded
from quern._options import NCHW, Array, enum, enum_name
from quern._outputs import Extent, Outputs

Rectangle = tuple[int, int, int, int]
Region = tuple[tuple[float, ...], Rectangle]
_UNSET = (0, 0, 0, 0)
_IMAGE_LAYOUTS = {"chw": True, "nchw": True, "hwc": False, "nhwc": False}
_FIXED = enum("rule", "fixed")


def _for_each(name: str, values: Any, count: int, check: Callable[[str, Any], Any]) -> list[Any]:
    if values is None:
        return [_UNSET] * count
    values = _options.entries(
        name, values, count, f"a list with one for each image, {count} in all"
    )
    return [_UNSET if v is None else check(f"{name}[{i}]", v) for i, v in enumerate(values)]


class Batch:
    def __init__(
        self, images: Any, size: Any, preset: str | None, out: Any, given: dict[str, Any]
    ) -> None:
        self._given = given
        self._read_images(images)
        self._read_out(out)
        self.settings = _settings.settings_of(preset, given)
        self.is_torch |= _settings.is_torch_dtype(given.get("dtype"))
        self._dtype = _arrays.DTYPES[enum_name("dtype", self.settings.dtype)]
        if self._dtype == _arrays.BFLOAT16 and not self.is_torch and out is None:
            raise ValueError("numpy has no bfloat16; dtype=torch.bfloat16 gives a torch tensor")
        count = len(self._images)
        boxes = _for_each("boxes", given.get("boxes"), count, _options.box_edges)
        places = _for_each("placements", given.get("placements"), count, _options.rectangle)
        self.regions: tuple[Region, ...] = tuple(zip(boxes, places, strict=True))
        self._read_size(size)

    # ---- The arguments ----

    def _channels_first(self, is_torch: bool) -> bool:
        layout = self._given.get("image_layout")
        if layout is None:
            return is_torch
        if not isinstance(layout, str) or layout not in _IMAGE_LAYOUTS:
            raise ValueError(f"image_layout is {layout!r}; it must be chw or hwc")
        return _IMAGE_LAYOUTS[layout]

    def _read_images(self, images: Any) -> None:
        is_list = isinstance(images, (list, tuple))
        self._name = "images[{}]" if is_list else "images"
        self._images: list[Any] = []  # each is bytes or a View
        self._axes: list[str] = []
        self._gray_and_alpha: set[int] = set()
        self.is_torch = False
        for i, image in enumerate(images if is_list else [images]):
            if _files.is_file(image):
                self._images.append(_files.contents(image))
                self._axes.append("hwc")
                continue
            name = self._name.format(i)
            view, is_torch = _arrays.view_of(image, name)
            is_pil = view is not image and not is_torch and _arrays.is_pil_image(image)
            if is_pil and view.shape[2:] == (2,):
                self._gray_and_alpha.add(i)
            self._images.append(view)
            self._axes.append(
                _arrays.axes_of(view, not is_pil and self._channels_first(is_torch), name)
            )
            self.is_torch |= is_torch
        if not is_list and len(self._axes[0]) == 4:  # a batch of pictures, and not a video
            self._name = "images[{}]"
            self._images = list(self._images[0])
            self._axes = [self._axes[0][1:]] * len(self._images)

    def _read_out(self, out: Any) -> None:
        self._out: View | None = None
        self._outs: list[View] | None = None
        if isinstance(out, (list, tuple)):
            if len(out) != len(self._images):
                raise ValueError(f"out has {len(out)} arrays for {len(self._images)} images")
            self._outs = [_arrays.writable_view(x, f"out[{i}]") for i, x in enumerate(out)]
        elif out is not None:
            self._out = _arrays.writable_view(out, "out")
        self._first_out = self._outs[0] if self._outs else self._out
        if self._first_out is not None:
            self._given.setdefault("dtype", _arrays.dtype_name(self._first_out.dtype))

    def _dimensions(self, out: View) -> tuple[int, int, int]:
        """c, h and w of an array of the caller's, without patches."""
        if out.ndim not in (3, 4):
            raise ValueError(f"out has shape {out.shape}; it must have 3 or 4 dimensions")
        a, b, c = out.shape[-3:]
        return (a, b, c) if self.settings.layout == NCHW else (c, a, b)

    def _read_size(self, size: Any) -> None:
        settings = self.settings
        if size is None and not settings.h and settings.rule == _FIXED:
            if settings.patch_h or (self._out is None and self._outs is None):
                raise TypeError("preprocess needs a size, a preset or a rule")
            if self._out is not None:
                size = self._dimensions(self._out)[1:]
            else:
                size = [self._dimensions(out)[1:] for out in self._outs or ()]
        self._sizes: list[tuple[int, int]] | None = None
        if _options.is_sequence(size) and (len(size) == 0 or _options.is_sequence(size[0])):
            if len(size) != len(self._images):
                raise ValueError(f"size has {len(size)} entries for {len(self._images)} images")
            self._sizes = [_options.pair(f"size[{i}]", entry) for i, entry in enumerate(size)]
            settings.h, settings.w = settings.patch_h or 1, settings.patch_w or 1  # if none
        elif size is not None:
            settings.h, settings.w = _options.pair("size", size)

    def _many_channels(self) -> int | None:
        """The first image's, if over 4, unless its axes are more likely in the other order."""
        if not self._images or type(self._images[0]) is bytes or "c" not in self._axes[0]:
            return None
        first, _, last = self._images[0].shape[-3:]
        c, other = (last, first) if self._axes[0].endswith("c") else (first, last)
        return c if c > 4 and other not in (1, 3, 4) else None

    def _set_channels(self) -> None:
        count = _settings.channels_named(self._given)
        if count is None and self._first_out is not None and not self.settings.patch_h:
            count = self._dimensions(self._first_out)[0]
        _settings.set_channels(self.settings, self._given, count or self._many_channels() or 3)

    # ---- The images ----

    def _reworded(self, error: ValueError, indices: Sequence[int] | None = None) -> Exception:
        """`indices` are the caller's for the images that the library was given."""
        label, _, cause = str(error).partition(": ")
        if indices is not None and label.removeprefix("image ").isdigit():
            error = ValueError(f"image {indices[int(label.split()[1])]}: {cause}")
        error = ValueError(str(error).replace("and max_pixels is", "and max_file_pixels is"))
        return reworded(error, self._name)

    def _decode(self, handle: object) -> None:
        indices = [i for i, image in enumerate(self._images) if type(image) is bytes]
        if not indices:
            return
        if self.settings.reduce_to_output:
            raise ValueError("scaled_decoding is for a batch of files alone, into one array")
        try:
            decoded = _files.decode_all(handle, [self._images[i] for i in indices], self.settings)
        except ValueError as error:
            raise self._reworded(error, indices) from None
        for i, image in zip(indices, decoded, strict=True):
            self._images[i] = image

    def _source(self, i: int) -> _core.Tensor:
        view, axes, name = self._images[i], self._axes[i], self._name.format(i)
        wanted, composites = self.settings.c, self.settings.composite
        if i in self._gray_and_alpha and wanted != 2 and not composites:
            view = view[..., :1]  # as RGBA's alpha is dropped
        tensor = _arrays.source(view, axes, name)
        c = tensor.c
        if composites and c in (2, 4):
            fits = wanted == 3 or (c, wanted) == (2, 1)
        else:
            fits = c == wanted or (wanted == 3 and c in (1, 4))
        if not fits:
            raise ValueError(
                f"{name} has {c} channels, as {axes} of shape {view.shape}; the output has "
                f"{wanted} (see channels= and image_layout=)"
            )
        return tensor

    def _arrange(
        self, sources: tuple[_core.Tensor, ...]
    ) -> tuple[tuple[int, ...], list[tuple[Extent, Rectangle]]]:
        settings, indices = self.settings, None
        try:
            if not self._sizes:
                return _core.arrange(sources, self.regions, settings)
            items = []
            for i, size in enumerate(self._sizes):
                (settings.h, settings.w), indices = size, [i]
                shape, item = _core.arrange(sources[i : i + 1], self.regions[i : i + 1], settings)
                items += item
            return shape, items
        except ValueError as error:
            raise self._reworded(error, indices) from None

    # ---- Running ----

    def _run_files(self, handle: object) -> tuple[View, list[Rectangle]]:
        """Each thread holds one decoded picture at a time."""
        self._set_channels()
        arguments = handle, tuple(self._images), self.regions, self.settings
        try:
            shape = _core.preprocess_files(*arguments)
        except ValueError as error:
            raise self._reworded(error) from None
        if self._out is not None:
            _arrays.check_out(self._out, shape, self._dtype, "out")
        # Never straight into `out`: damage to a file may show only after others were written.
        result = _arrays.empty(shape, self._dtype)
        try:
            placements = _core.preprocess_files(*arguments, result)
        except ValueError as error:
            raise self._reworded(error) from None
        if self._out is not None:
            self._out[...] = result
        return result, placements

    def _prepare(self) -> tuple[tuple[_core.Tensor, ...], Outputs, Any]:
        """The sources, their destinations, and the result that those are parts of."""
        self._set_channels()
        sources = tuple(map(self._source, range(len(self._images))))
        shape, items = self._arrange(sources)
        self.regions = tuple(
            (box, by_rule if given is _UNSET else given)
            for (box, given), (_, by_rule) in zip(self.regions, items, strict=True)
        )
        outputs = Outputs(self.settings, [extent for extent, _ in items])
        is_separate = self._sizes is not None and not self.settings.patch_h
        if is_separate and self._out is not None:
            self._read_out(list(self._out))
        if is_separate or self._outs is not None:
            return sources, outputs, outputs.separate(self._outs, self._images)
        return sources, outputs, outputs.joined(shape, self._out, self._images)

    def run(self, context: Context | None) -> tuple[Array, list[Rectangle]]:
        """The result, as a view or a list of them, and the placements."""
        handle = handle_of(context)
        is_joined = self._sizes is None and self._outs is None
        if is_joined and self._images and all(type(image) is bytes for image in self._images):
            return self._run_files(handle)
        self._decode(handle)
        sources, outputs, result = self._prepare()
        dsts = tuple(outputs.tensors)
        try:
            placements = _core.preprocess(handle, sources, dsts, self.regions, self.settings)
        except ValueError as error:
            raise self._reworded(error) from None
        outputs.finish()
        if type(context) is Recorder and self._name == "images":  # just one
            axes = enum_name("layout", self.settings.layout)
            context.call = Call(
                sources[0], self._axes[0], dsts[0], axes, self.settings, self.regions
            )
        return result, placements
