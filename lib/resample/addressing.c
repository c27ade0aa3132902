#include "resample/addressing.h"

struct addressing quern_addressing_of(const struct view *dst)
{
    return (struct addressing){dst->plane_stride,
                               dst->row_stride,
                               dst->pixel_stride,
                               dst->pixel_stride == pixel_bytes(dst) ? dst->pixel_stride : 0,
                               .frames = 1,
                               .frame_stride = dst->image_stride,
                               .group_stride = dst->image_stride};
}

void quern_address_patches(struct addressing *addressing, const struct view *dst, int64_t patch_h,
                           int64_t patch_w, int64_t merge, int64_t frames)
{
    const int64_t frame_bytes = patch_h * patch_w * pixel_bytes(dst);
    const int64_t patch_bytes = dst->planes * frames * frame_bytes;
    *addressing = (struct addressing){.plane_stride = frames * frame_bytes,
                                      .row_stride = patch_w * pixel_bytes(dst),
                                      .pixel_stride = pixel_bytes(dst),
                                      .dense_bytes = pixel_bytes(dst),
                                      .frames = frames,
                                      .frame_stride = frame_bytes,
                                      .group_stride = frames * dst->image_span,
                                      .patch_h = patch_h,
                                      .patch_w = patch_w,
                                      .merge = merge,
                                      .patch_stride = patch_bytes,
                                      .block_row_stride = dst->w / patch_w * merge * patch_bytes};
}

static int64_t patch_offset(const struct addressing *a, int64_t block_row, int64_t block, int64_t y,
                            int64_t x)
{
    return block_row * a->block_row_stride +
           ((block * a->merge + y) * a->merge + x) * a->patch_stride;
}

static void visit_block(const struct addressing *a, int64_t block_row, int64_t block,
                        struct rectangle area, patch_fn *visit, const void *argument)
{
    struct patch patch;
    for (int64_t y = 0; y < a->merge; y++) {
        patch.top = (block_row * a->merge + y) * a->patch_h;
        patch.part.top = max64(area.top - patch.top, 0);
        patch.part.h = min64(area.top + area.h - patch.top, a->patch_h) - patch.part.top;
        for (int64_t x = 0; x < a->merge && patch.part.h > 0; x++) {
            patch.left = (block * a->merge + x) * a->patch_w;
            patch.part.left = max64(area.left - patch.left, 0);
            patch.part.w = min64(area.left + area.w - patch.left, a->patch_w) - patch.part.left;
            patch.offset = patch_offset(a, block_row, block, y, x);
            patch.in_block_row = (block * a->merge + x) * a->merge + y;
            if (patch.part.w > 0)
                visit(argument, &patch);
        }
    }
}

void quern_visit_patches(const struct addressing *a, struct rectangle area, patch_fn *visit,
                         const void *argument)
{
    const int64_t block_h = a->merge * a->patch_h;
    const int64_t block_w = a->merge * a->patch_w;
    for (int64_t row = area.top / block_h; row * block_h < area.top + area.h; row++) {
        for (int64_t block = area.left / block_w; block * block_w < area.left + area.w; block++)
            visit_block(a, row, block, area, visit, argument);
    }
}
