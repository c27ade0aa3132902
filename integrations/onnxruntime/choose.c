#include "choose.h"

#include "images.h"
#include "neighbours.h"

/* Sets of axes, a bit for each. */
struct changes {
    unsigned certain, possible;
};

/* Where X has no declared shape, its scales or sizes may still tell its rank. */
static struct declared shape_of(const struct group *group, const struct resize *resize)
{
    struct declared x = value_declared(group_input(group, INPUT_X));
    for (int i = INPUT_SCALES; i <= INPUT_SIZES && x.rank == UNKNOWN && !resize->axis_count; i++) {
        struct declared list = value_declared(group_input(group, i));
        if (list.rank == 1 && list.dims[0] > 0 && list.dims[0] <= MAX_RANK)
            x.rank = (int)list.dims[0];
        for (int axis = 0; axis < x.rank; axis++)
            x.dims[axis] = UNKNOWN;
    }
    return x;
}

static struct changes foresee_changes(const struct group *group, const struct resize *resize,
                                      const struct declared *x, const int *listed, size_t count)
{
    struct array roi = value_constant(group_input(group, INPUT_ROI));
    struct array scales = value_constant(group_input(group, INPUT_SCALES));
    struct array sizes = value_constant(group_input(group, INPUT_SIZES));
    bool crops = resize->params.coords == QUERN_TF_CROP_AND_RESIZE;
    struct changes changes = {0};
    for (size_t i = 0; i < count; i++) {
        bool known = true, changed = false;
        if (scales.count == count)
            changed = ((const float *)scales.data)[i] != 1;
        else if (resize->policy != STRETCH)
            changed = true; /* one scale serves all the listed axes */
        else if (sizes.count == count && x->dims[listed[i]] >= 0)
            changed = ((const int64_t *)sizes.data)[i] != x->dims[listed[i]];
        else
            known = false;
        if (crops && roi.count == 2 * count)
            changed |=
                ((const float *)roi.data)[i] != 0 || ((const float *)roi.data)[count + i] != 1;
        else if (crops)
            known = false;
        changes.certain |= (unsigned)changed << listed[i];
        changes.possible |= (unsigned)(changed || !known) << listed[i];
    }
    return changes;
}

static const char *check_axes(const struct group *group, const struct resize *resize)
{
    struct declared x = shape_of(group, resize);
    if (x.rank < 1)
        return "its rank is unknown, or not from 1 to 8";
    int listed[MAX_RANK];
    int count = listed_axes(resize, x.rank, listed);
    if (count == UNKNOWN)
        return "its axes are repeated, or beyond its rank";
    struct changes changes = foresee_changes(group, resize, &x, listed, (size_t)count);
    /* Up to rank 4, sizes that come at run time are nearly always an image's; above, a volume's. */
    if (!axes_are_adjacent(x.rank > 4 ? changes.possible : changes.certain))
        return "it resizes more than two adjacent axes";
    return NULL;
}

/* The library is the judge of what it has, such as the extrapolation values that a dtype holds. */
static bool can_be_planned(quern_context *context, const struct resize *resize)
{
    struct axis axis = {.in = 3, .out = 2, .end = 1};
    quern_plan *plan = NULL;
    quern_status status =
        images_plan(context, resize, &(struct images){axis, axis, 1, QUERN_NCHW}, &plan);
    quern_plan_destroy(plan);
    return status == QUERN_OK;
}

static const char *check_group(quern_context *context, const struct group *group)
{
    /* The fused node would have no output to write. */
    if (!value_is_used(node_output(group->after ? group->after : group->resize)))
        return "nothing uses its output";
    struct resize resize;
    const char *reason = resize_read(group, &resize);
    if (!reason)
        reason = check_axes(group, &resize);
    if (!reason && !can_be_planned(context, &resize))
        reason = quern_last_error();
    return reason ? reason : neighbours_object(group, &resize);
}

static bool is_between(const struct group *group, const char *before, const char *after)
{
    return node_is(group->before, before) && node_is(group->after, after) &&
           !node_is_taken(group->before) && !node_is_taken(group->after) &&
           value_has_one_use(node_output(group->before)) &&
           value_has_one_use(node_output(group->resize));
}

const char *choose_group(quern_context *context, const OrtNode *node, struct group *group)
{
    *group = (struct group){value_producer(node_input(node, INPUT_X)), node,
                            value_consumer(node_output(node), 0)};
    /* A Transpose between two Resizes is left to the first, so that no two groups overlap. */
    bool is_second = node_is(value_producer(node_input(group->before, 0)), "Resize");
    bool can_fuse = is_between(group, "DequantizeLinear", "QuantizeLinear") ||
                    (is_between(group, "Transpose", "Transpose") && !is_second);
    if (can_fuse && !check_group(context, group))
        return NULL;
    *group = (struct group){.resize = node};
    return check_group(context, group);
}
