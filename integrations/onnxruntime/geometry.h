/* What a Resize does to each axis, once its inputs are known. */
#ifndef QUERN_ONNXRUNTIME_GEOMETRY_H
#define QUERN_ONNXRUNTIME_GEOMETRY_H

#include "resize.h"

struct axis {
    int64_t in, out;
    double scale;      /* 0 = out / in */
    double start, end; /* the roi; 0 and 1 unless the node crops */
};

struct geometry {
    int rank;
    struct axis axes[MAX_RANK];
};

/* Fails, as ONNX Runtime does, on inputs that no Resize can take. */
OrtStatus *geometry_of(const struct resize *resize, const struct array inputs[INPUT_COUNT],
                       struct geometry *geometry);

static inline bool axis_changes(const struct axis *axis)
{
    return axis->in != axis->out || (axis->scale != 0 && axis->scale != 1) || axis->start != 0 ||
           axis->end != 1;
}

/* A bit for each. */
static inline unsigned changed_axes(const struct geometry *geometry)
{
    unsigned changed = 0;
    for (int i = 0; i < geometry->rank; i++)
        changed |= (unsigned)axis_changes(&geometry->axes[i]) << i;
    return changed;
}

/* Whether such a set of axes can be the rows and columns of images. */
static inline bool axes_are_adjacent(unsigned axes)
{
    return !axes || axes >> __builtin_ctz(axes) <= 3;
}

#endif
