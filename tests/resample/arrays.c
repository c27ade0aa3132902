#include "resample/arrays.h"

#include <inttypes.h>
#include <math.h>

enum { UNWRITTEN = 0x4D, MARGIN = 64 };

static const struct format {
    int bytes;
    bool is_signed;
    int exponent_bits; /* 0 for integers */
} formats[] = {
    [QUERN_U8] = {1, false, 0},  [QUERN_I8] = {1, true, 0},   [QUERN_U16] = {2, false, 0},
    [QUERN_I16] = {2, true, 0},  [QUERN_I32] = {4, true, 0},  [QUERN_I64] = {8, true, 0},
    [QUERN_F16] = {2, true, 5},  [QUERN_BF16] = {2, true, 8}, [QUERN_F32] = {4, true, 8},
    [QUERN_F64] = {8, true, 11},
};

int64_t item_bytes(quern_dtype dtype)
{
    return formats[dtype].bytes;
}

bool is_float(quern_dtype dtype)
{
    return formats[dtype].exponent_bits != 0;
}

int64_t element_count(const quern_tensor *array)
{
    return array->n * array->h * array->w * array->c;
}

static inline void copy_item(void *to, const void *from, int64_t bytes)
{
    switch (bytes) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    default: memcpy(to, from, 8); break;
    }
}

/* ---- Values ---- */

quern_tensor new_array(const quern_tensor *like)
{
    quern_tensor array = *like;
    array.layout = QUERN_NHWC;
    array.image_stride = array.plane_stride = array.row_stride = array.pixel_stride = 0;
    array.data = calloc((size_t)element_count(like) + 1, (size_t)item_bytes(like->dtype));
    cr_assert_not_null(array.data);
    return array;
}

static uint64_t bits_at(const quern_tensor *array, int64_t index)
{
    uint64_t bits = 0;
    int64_t element_size = item_bytes(array->dtype);
    copy_item(&bits, (const uint8_t *)array->data + index * element_size, element_size);
    return bits;
}

/* Decodes from the bits, so that it shares nothing with the library's conversions. */
double value_at(const quern_tensor *array, int64_t index)
{
    struct format format = formats[array->dtype];
    int spare = 64 - 8 * format.bytes;
    uint64_t bits = bits_at(array, index);
    int64_t extended = (int64_t)(bits << spare) >> spare;
    if (!format.exponent_bits)
        return format.is_signed ? (double)extended : (double)bits;
    int fraction_bits = 8 * format.bytes - 1 - format.exponent_bits;
    int top = (1 << format.exponent_bits) - 1;
    int exponent = (int)(bits >> fraction_bits) & top;
    uint64_t one = UINT64_C(1) << fraction_bits;
    uint64_t fraction = bits & (one - 1);
    double size = exponent == top ? (fraction ? NAN : INFINITY)
                  : exponent ? ldexp((double)(one + fraction), exponent - top / 2 - fraction_bits)
                             : ldexp((double)fraction, 1 - top / 2 - fraction_bits);
    return extended < 0 ? -size : size;
}

static uint64_t float_bits(struct format format, enum content content, uint64_t random)
{
    int fraction_bits = 8 * format.bytes - 1 - format.exponent_bits;
    uint64_t top = (UINT64_C(1) << format.exponent_bits) - 1;
    uint64_t full = (UINT64_C(1) << fraction_bits) - 1;
    if (content == CLOSE)
        return top / 2 << fraction_bits | (random & 3);
    uint64_t exponent = top / 2 - (random >> 52 & 3);
    uint64_t fraction = random & full;
    if (content == EXTREME && (random >> 54 & 7) == 0) {
        const uint64_t exponents[] = {0, 0, 0, 1, 2, top - 1, top - 1, top};
        const uint64_t fractions[] = {0, 1, full, fraction};
        exponent = exponents[random >> 57 & 7];
        fraction = fractions[random >> 60 & 3];
    }
    return random >> 63 << (8 * format.bytes - 1) | exponent << fraction_bits | fraction;
}

static uint64_t integer_bits(struct format format, enum content content, uint64_t random)
{
    uint64_t lowest = format.is_signed ? UINT64_C(1) << (8 * format.bytes - 1) : 0;
    if (content == EXTREME)
        return lowest - (random & 1);
    return content == CLOSE ? (random & 7) - (format.is_signed ? 4 : 0) : random;
}

quern_tensor random_array(const quern_tensor *like, enum content content, uint64_t seed)
{
    quern_tensor array = new_array(like);
    struct format format = formats[like->dtype];
    for (int64_t i = 0, count = element_count(like); i < count; i++) {
        uint64_t random = random_bits(&seed);
        uint64_t bits = format.exponent_bits ? float_bits(format, content, random)
                                             : integer_bits(format, content, random);
        copy_item((uint8_t *)array.data + i * format.bytes, &bits, format.bytes);
    }
    return array;
}

int64_t first_difference(const quern_tensor *a, const quern_tensor *b)
{
    int64_t count = element_count(a);
    if (memcmp(a->data, b->data, (size_t)(count * item_bytes(a->dtype))) == 0)
        return -1;
    for (int64_t i = 0; i < count; i++) {
        if (bits_at(a, i) != bits_at(b, i) && !(isnan(value_at(a, i)) && isnan(value_at(b, i))))
            return i;
    }
    return -1;
}

void assert_same(const quern_tensor *got, const quern_tensor *wanted, const char *way,
                 const char *what)
{
    int64_t i = first_difference(got, wanted);
    if (i >= 0)
        cr_assert_fail("%s gives %.10g, not %.10g, at n %" PRId64 " y %" PRId64 " x %" PRId64
                       " c %" PRId64 " of %s",
                       way, value_at(got, i), value_at(wanted, i), i / got->c / got->w / got->h,
                       i / got->c / got->w % got->h, i / got->c % got->w, i % got->c, what);
}

/* ---- Holding ---- */

enum axis_index { N, H, W, C };

/* Fills in the strides, and gives the bytes from the first element to the end of the last. */
static int64_t lay_out(struct held *held, enum spacing spacing, uint64_t *state)
{
    quern_tensor *tensor = &held->tensor;
    bool planar = tensor->layout == QUERN_NCHW;
    const int64_t sizes[] = {tensor->n, tensor->h, tensor->w, tensor->c};
    int order[] = {planar ? W : C, planar ? H : W, planar ? C : H, N}; /* innermost first */
    for (int i = 3; spacing == SHUFFLED && i > 1; i--) {
        int other = (int)random_between(state, 1, i);
        int axis = order[other];
        order[other] = order[i];
        order[i] = axis;
    }
    int64_t stride = item_bytes(tensor->dtype);
    int64_t span = stride;
    for (int i = 0; i < 4; i++) {
        int64_t size = sizes[order[i]];
        held->strides[order[i]] = stride;
        span += (size - 1) * stride;
        if (spacing == SPARSE && i == 0)
            size += random_between(state, 3, 70) + (planar ? 0 : 4 * size);
        stride *= size + (spacing == DENSE ? 0 : random_between(state, 0, 2));
    }
    if (spacing != DENSE) {
        tensor->image_stride = held->strides[N];
        tensor->row_stride = held->strides[H];
        *(planar ? &tensor->plane_stride : &tensor->pixel_stride) = held->strides[planar ? C : W];
    }
    return span;
}

/* Copies elements from the array, or moves them to it and leaves the pattern behind. */
ALWAYS_INLINE void transfer_items(const struct held *held, uint8_t *array, bool inwards,
                                  int64_t element_size)
{
    const quern_tensor t = held->tensor;
    const int64_t pixel_stride = held->strides[W];
    const int64_t channel_stride = held->strides[C];
    for (int64_t row = 0; row < t.n * t.h; row++, array += t.w * t.c * element_size) {
        uint8_t *start = (uint8_t *)t.data + row / t.h * held->strides[N];
        for (int64_t c = 0; c < t.c; c++) {
            uint8_t *at = start + row % t.h * held->strides[H] + c * channel_stride;
            for (int64_t x = 0; x < t.w; x++, at += pixel_stride) {
                uint8_t *value = array + (x * t.c + c) * element_size;
                copy_item(inwards ? at : value, inwards ? value : at, element_size);
                if (!inwards)
                    memset(at, UNWRITTEN, (size_t)element_size);
            }
        }
    }
}

/* Emulators would spend most of their time here, so bytes get a loop of their own. */
ALWAYS_INLINE void transfer(const struct held *held, uint8_t *array, bool inwards)
{
    if (item_bytes(held->tensor.dtype) == 1)
        transfer_items(held, array, inwards, 1);
    else
        transfer_items(held, array, inwards, item_bytes(held->tensor.dtype));
}

struct held hold(const quern_tensor *array, quern_layout layout, enum spacing spacing,
                 uint64_t seed)
{
    struct held held = {.tensor = *array};
    held.tensor.layout = layout;
    int64_t span = lay_out(&held, spacing, &seed);
    int64_t element_size = item_bytes(array->dtype);
    int64_t side = random_between(&seed, 0, 4); /* at the start, beside it, or at the end */
    int64_t skew =
        side == 1 ? random_between(&seed, 1, MARGIN / element_size - 1) * element_size : 0;
    held.bytes = span + MARGIN + skew;
    held.block = guarded_alloc((size_t)held.bytes, side > 1);
    held.tensor.data = held.block.data + (side > 1 ? MARGIN : skew);
    memset(held.block.data, UNWRITTEN, (size_t)held.bytes);
    if (array->data)
        transfer(&held, array->data, true);
    return held;
}

bool is_unwritten(const struct held *held)
{
    const uint8_t *bytes = held->block.data;
    return bytes[0] == UNWRITTEN && memcmp(bytes, bytes + 1, (size_t)held->bytes - 1) == 0;
}

quern_tensor collect(struct held *held)
{
    quern_tensor array = new_array(&held->tensor);
    transfer(held, array.data, false);
    cr_assert(is_unwritten(held),
              "wrote outside n %" PRId64 " h %" PRId64 " w %" PRId64 " c %" PRId64
              " of dtype %d in layout %d",
              array.n, array.h, array.w, array.c, array.dtype, held->tensor.layout);
    release(held);
    return array;
}

void release(struct held *held)
{
    guarded_free(&held->block);
}

quern_tensor one_image(const struct held *held, int64_t index)
{
    quern_tensor image = held->tensor;
    image.n = 1;
    image.data = (uint8_t *)image.data + index * held->strides[N];
    return image;
}

/* zlib's, which the cross build and the emulated machine do not have. */
uint32_t crc32_of(const quern_tensor *array)
{
    static uint32_t table[256];
    for (uint32_t byte = 0; !table[255]; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xEDB88320 : 0);
    }
    const uint8_t *bytes = array->data;
    uint32_t crc = UINT32_MAX;
    for (int64_t left = element_count(array) * item_bytes(array->dtype); left > 0; left--)
        crc = crc >> 8 ^ table[(crc ^ *bytes++) & 0xFF];
    return ~crc;
}
