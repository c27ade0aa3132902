/* A Resize node in Quern's terms: all that is known of it before it runs. */
#ifndef QUERN_ONNXRUNTIME_RESIZE_H
#define QUERN_ONNXRUNTIME_RESIZE_H

#include <quern/quern.h>

#include "graph.h"

enum input { INPUT_X, INPUT_ROI, INPUT_SCALES, INPUT_SIZES, INPUT_COUNT };

enum aspect_policy { STRETCH, NOT_LARGER, NOT_SMALLER };

struct quantization {
    float scale; /* 0 = none */
    int32_t zero_point;
};

struct resize {
    quern_resize_params params; /* without scales and box */
    quern_dtype dtype;
    struct quantization src, dst;
    enum aspect_policy policy;
    size_t axis_count; /* 0 = all */
    int64_t axes[MAX_RANK];
};

static inline bool requantizes(const struct resize *resize)
{
    return resize->src.scale != resize->dst.scale ||
           resize->src.zero_point != resize->dst.zero_point;
}

/* A Resize: alone, between DequantizeLinear and QuantizeLinear, or between two Transposes. */
struct group {
    const OrtNode *before, *resize, *after;
};

/* The value that the group reads in place of one of Resize's inputs. */
const OrtValueInfo *group_input(const struct group *group, enum input input);

/* Gives NULL, or why Quern cannot run the group. */
const char *resize_read(const struct group *group, struct resize *resize);

/* The axes that scales and sizes are given for, counted from the first. Gives their number, or
 * UNKNOWN if one is repeated or beyond the rank. */
int listed_axes(const struct resize *resize, int rank, int listed[MAX_RANK]);

#endif
