/* Quern: resize, unfold and preprocess batches of NCHW and NHWC tensors on the CPU.
 *
 * Every parameter struct is valid when zeroed, and a NULL pointer to one means "all defaults".
 * `reserved` must be zero; later releases take new fields from it.
 * Every function may be called from any number of threads at once.
 * A call that fails writes nothing to its destination. */
#ifndef QUERN_QUERN_H
#define QUERN_QUERN_H

#include <stddef.h>
#include <stdint.h>

/* The release of this header; quern_version() gives the library's, as "major.minor.patch". */
#define QUERN_VERSION_MAJOR 0
#define QUERN_VERSION_MINOR 2
#define QUERN_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

/* The library hides every symbol that is not declared here. */
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- Errors ---- */

typedef enum quern_status {
    QUERN_OK = 0,
    QUERN_INVALID_ARGUMENT = 1,
    QUERN_UNSUPPORTED = 2, /* well formed, but no such combination exists */
    QUERN_TOO_LARGE = 3,
    QUERN_OUT_OF_MEMORY = 4
} quern_status;

const char *quern_version(void);
const char *quern_status_name(quern_status status);
/* Why this thread's last failed call failed: the field, its value, and what is allowed. */
const char *quern_last_error(void);
/* Which of that call's images or pairs was at fault, from 0; -1 if none was. */
int64_t quern_last_error_index(void);

/* ---- Tensors ---- */

typedef enum quern_dtype {
    QUERN_F32 = 1,
    QUERN_U8 = 2,
    QUERN_I8 = 3,
    QUERN_I16 = 4,
    QUERN_I32 = 5,
    QUERN_F16 = 6,
    QUERN_BF16 = 7,
    QUERN_U16 = 8,
    QUERN_F64 = 9,
    QUERN_I64 = 10
} quern_dtype;

typedef enum quern_layout { QUERN_NCHW = 1, QUERN_NHWC = 2 } quern_layout;

/* A view of memory that the caller owns. It needs no alignment beyond its element's, and no
 * padding: no byte before its first element or after its last is read, and only its elements
 * are written. A source is never written. Strides make crops, padded rows and channel slices
 * free; a view into a larger tensor must carry all of that tensor's strides. */
typedef struct quern_tensor {
    void *data;
    quern_dtype dtype;
    quern_layout layout;
    int64_t n, c, h, w;
    /* In bytes; 0 = the next inner size times its stride. NCHW has planes and NHWC has pixels. */
    int64_t image_stride, plane_stride, row_stride, pixel_stride;
    float scale; /* real = scale * (stored - zero_point); 0 = not quantized */
    int32_t zero_point;
    uint64_t reserved[12];
} quern_tensor;

/* ---- Contexts: which threads, cores and instructions do the work ---- */

typedef enum quern_isa {
    QUERN_ISA_AUTO = 0,
    QUERN_ISA_SCALAR = 1,
    QUERN_ISA_AVX2 = 2,
    QUERN_ISA_AVX512 = 3,
    QUERN_ISA_NEON = 4,
    QUERN_ISA_PORTABLE = 5 /* the compiler's own vectors, for CPUs with none of the others */
} quern_isa;

typedef enum quern_pinning {
    QUERN_PIN_AUTO = 0,
    QUERN_PIN_NONE = 1,
    QUERN_PIN_COMPACT = 2, /* fill one cache and NUMA node before the next */
    QUERN_PIN_SPREAD = 3   /* as many caches and memory controllers as possible */
} quern_pinning;

/* A zero field is taken from its environment variable, and failing that chosen for the host. */
typedef struct quern_config {
    int32_t threads;       /* QUERN_NUM_THREADS */
    quern_pinning pinning; /* QUERN_PINNING=auto|none|compact|spread */
    quern_isa isa;         /* QUERN_ISA=auto|scalar|portable|avx2|avx512|neon */
    int64_t grain_size;    /* QUERN_GRAIN_SIZE: output elements per grain, taken as given */
    const char *cpus;      /* QUERN_CPUS: OS numbers, such as "0-7,16-23" */
    uint64_t reserved[8];
} quern_config;

/* Wherever a context is taken, NULL means the process's default one, made at its first use. */
typedef struct quern_context quern_context;

quern_status quern_context_create(const quern_config *config, quern_context **context);
void quern_context_destroy(quern_context *context);
/* The settings in force, once the environment and the host have had their say.
 * `cpus` lives as long as the context. A grain_size of 0 means that each kernel chooses its own,
 * and QUERN_PIN_AUTO that OMP_PROC_BIND or OMP_PLACES places the threads. */
quern_status quern_context_config(const quern_context *context, quern_config *config);

typedef enum quern_origin {
    QUERN_FROM_DEFAULT = 0, /* chosen for the host */
    QUERN_FROM_CONFIG = 1,
    QUERN_FROM_ENVIRONMENT = 2, /* the setting's QUERN_* variable */
    QUERN_FROM_OPENMP = 3,      /* OMP_NUM_THREADS, OMP_PROC_BIND or OMP_PLACES */
    QUERN_FROM_QUOTA = 4        /* the cgroup's CPU quota */
} quern_origin;

/* Where each setting in force came from. */
typedef struct quern_origins {
    quern_origin threads, pinning, isa, grain_size, cpus;
    quern_origin verbose; /* QUERN_FROM_ENVIRONMENT if QUERN_VERBOSE turned logging on */
    uint64_t reserved[8];
} quern_origins;

quern_status quern_context_origins(const quern_context *context, quern_origins *origins);

/* The part of the machine that a context may use. */
typedef struct quern_host {
    const char *kernels; /* the tier in use, such as "avx2" or "avx512-vbmi"; never freed */
    int32_t packages, numa_nodes, caches, cores, cpus; /* last-level caches; hardware threads */
    int32_t pretend;         /* hwloc was told to describe another machine, so nothing is pinned */
    int64_t quota_millicpus; /* the cgroup's limit, in thousandths of a CPU; 0 = none */
    uint64_t reserved[8];
} quern_host;

quern_status quern_context_host(const quern_context *context, quern_host *host);

/* One hardware thread, and the parts that hold it, by hwloc's logical indices. */
typedef struct quern_cpu {
    int32_t number; /* the operating system's */
    int32_t package, numa_node, cache, core;
    int32_t kind; /* of core: 0 for the fastest, and higher for the slower ones of a hybrid CPU */
    uint64_t reserved[4];
} quern_cpu;

/* The CPU that is planned for a thread; every field is -1 if the context does not pin.
 * Thread 0 is the caller, which is never pinned: its CPU is left free, and a thread that finds the
 * caller on its own core moves there. */
quern_status quern_context_thread_cpu(const quern_context *context, int32_t thread, quern_cpu *cpu);

/* Calls task(argument, i) once for each i in [0, count), on the caller and the context's team, and
 * returns when all have. Threads take one task at a time, in order. A task may call any Quern
 * function, on this context too. */
typedef void quern_task_fn(void *argument, int64_t index);
quern_status quern_parallel_for(quern_context *context, int64_t count, quern_task_fn *task,
                                void *argument);

/* ---- Resize ---- */

typedef enum quern_filter {
    QUERN_BILINEAR = 0,
    QUERN_NEAREST = 1,
    QUERN_BICUBIC = 2,
    QUERN_LANCZOS3 = 3,
    QUERN_BOX = 4,
    QUERN_AREA = 5 /* the mean over each output's footprint */
} quern_filter;

typedef enum quern_coords {
    /* Half pixel, but asymmetric for PyTorch's and OpenCV's nearest. Refused for TensorFlow,
     * TFLite and ONE, where only the model can say. */
    QUERN_COORDS_DEFAULT = 0,
    QUERN_HALF_PIXEL = 1,
    QUERN_ALIGN_CORNERS = 2,
    QUERN_ASYMMETRIC = 3,
    /* The rest are ONNX's, and need its compat. */
    QUERN_HALF_PIXEL_SYMMETRIC = 4,
    QUERN_PYTORCH_HALF_PIXEL = 5,
    /* `box` is then ONNX's roi, even if all 0: 0 is the first pixel and 1 the last. It may be
     * reversed, or leave the image, beyond which outputs are border_value. Only for resize. */
    QUERN_TF_CROP_AND_RESIZE = 6
} quern_coords;

/* Which pixel ONNX's nearest takes for a position between two. */
typedef enum quern_nearest_mode {
    QUERN_NEAREST_DEFAULT = 0, /* for ONNX, ROUND_PREFER_FLOOR */
    QUERN_NEAREST_ROUND_PREFER_FLOOR = 1,
    QUERN_NEAREST_ROUND_PREFER_CEIL = 2,
    QUERN_NEAREST_FLOOR = 3,
    QUERN_NEAREST_CEIL = 4
} quern_nearest_mode;

typedef enum quern_border { QUERN_BORDER_REPLICATE = 0, QUERN_BORDER_CONSTANT = 1 } quern_border;

/* Whose arithmetic to reproduce: integer results match that framework's bit for bit. */
typedef enum quern_compat {
    QUERN_COMPAT_NONE = 0, /* Quern's own: the closest to the exact value */
    QUERN_COMPAT_PYTORCH = 1,
    QUERN_COMPAT_PYTORCH_QUANTIZED = 2,
    QUERN_COMPAT_TENSORFLOW = 3,
    QUERN_COMPAT_TFLITE = 4,
    QUERN_COMPAT_ONE = 5,
    QUERN_COMPAT_ACL = 6,
    QUERN_COMPAT_PILLOW = 7, /* Pillow 12, for good */
    QUERN_COMPAT_OPENCV = 8,
    QUERN_COMPAT_PILLOW_12 = QUERN_COMPAT_PILLOW,
    QUERN_COMPAT_PILLOW_13 = 9,
    QUERN_COMPAT_ONNX = 10 /* the definition of its Resize, as accurately as Quern's own */
} quern_compat;

/* Edges in fractional pixels of the source, as Pillow's box=. All 0 = the whole image. Quern's own
 * arithmetic and Pillow's read beyond the edges. The others take whole pixels, and crop first. */
typedef struct quern_box {
    double left, top, right, bottom;
} quern_box;

typedef struct quern_resize_params {
    quern_filter filter;
    quern_coords coords;
    quern_compat compat;
    quern_border border;
    double border_value;     /* as stored in the source's dtype */
    double scale_h, scale_w; /* output / input, as PyTorch's scale_factor; 0 = from the sizes */
    int32_t antialias;       /* widen when shrinking; lanczos3, box and Pillow always do */
    quern_box box;           /* the part of the source that is resized */
    int32_t premultiply;     /* the last of 2 or 4 channels is alpha, and weighs the others */
    /* These three need QUERN_COMPAT_ONNX. */
    quern_nearest_mode nearest_mode;
    float cubic_coeff_a;     /* 0 = -0.75; for a true 0, give FLT_MIN */
    int32_t exclude_outside; /* taps beyond the image get no weight, rather than the edge's value */
    uint32_t reserved[4];
} quern_resize_params;

/* The output size is dst's. Where the two tensors' quantization differs, values are requantized. */
quern_status quern_resize(quern_context *context, const quern_tensor *src, const quern_tensor *dst,
                          const quern_resize_params *params);

/* `count` pairs of any sizes, balanced over the threads as one job. */
quern_status quern_resize_batch(quern_context *context, size_t count, const quern_tensor *srcs,
                                const quern_tensor *dsts, const quern_resize_params *params);

/* The side that a framework makes of `size` for a scale factor: PyTorch and Quern round down, and
 * OpenCV to even. The others take only sizes, and answer QUERN_UNSUPPORTED. */
quern_status quern_scaled_size(quern_compat compat, int64_t size, double scale, int64_t *scaled);

/* TensorFlow gives quantization as the reals that a dtype's lowest and highest levels stand for.
 * The range must hold 0, which is moved to the nearest level. */
quern_status quern_quantization_from_range(quern_dtype dtype, float min, float max, float *scale,
                                           int32_t *zero_point);
quern_status quern_quantization_to_range(quern_dtype dtype, float scale, int32_t zero_point,
                                         float *min, float *max);

/* ---- Unfold (im2col) and fold ---- */

typedef struct quern_unfold_params {
    int64_t kernel_h, kernel_w; /* 0 = 1, as for stride and dilation */
    int64_t stride_h, stride_w;
    int64_t dilation_h, dilation_w;
    int64_t pad_top, pad_left, pad_bottom, pad_right; /* filled with src's zero_point */
    uint64_t reserved[8];
} quern_unfold_params;

/* Describes the dense tensor that unfolding src gives, in src's layout, with data = NULL:
 * one pixel per window and c * kernel_h * kernel_w channels. */
quern_status quern_unfold_shape(const quern_tensor *src, const quern_unfold_params *params,
                                quern_tensor *dst);

/* dst's channels run (c, ky, kx) for an NCHW source and (ky, kx, c) for an NHWC source.
 * dst has src's dtype and quantization, and may have either layout. */
quern_status quern_unfold(quern_context *context, const quern_tensor *src, const quern_tensor *dst,
                          const quern_unfold_params *params);

/* Unfold's adjoint (col2im), for floats: each element of dst becomes the sum of its places in the
 * windows. src has the sizes that quern_unfold_shape gives for dst, and may have either layout. */
quern_status quern_fold(quern_context *context, const quern_tensor *src, const quern_tensor *dst,
                        const quern_unfold_params *params);

/* ---- Plans: pay for checks and tables once, for shapes that repeat ---- */

/* Immutable once made. The tensors' data pointers are ignored; the context must outlive it. */
typedef struct quern_plan quern_plan;

quern_status quern_plan_resize(quern_context *context, const quern_tensor *src,
                               const quern_tensor *dst, const quern_resize_params *params,
                               quern_plan **plan);
quern_status quern_plan_unfold(quern_context *context, const quern_tensor *src,
                               const quern_tensor *dst, const quern_unfold_params *params,
                               quern_plan **plan);
quern_status quern_plan_fold(quern_context *context, const quern_tensor *src,
                             const quern_tensor *dst, const quern_unfold_params *params,
                             quern_plan **plan);
/* `n` may differ from run to run, as a server's batches do. */
quern_status quern_plan_run(const quern_plan *plan, int64_t n, const void *src, void *dst);
/* For a host with its own thread pool: does part `part` of `parts` on the calling thread. */
quern_status quern_plan_run_part(const quern_plan *plan, int64_t n, const void *src, void *dst,
                                 int64_t part, int64_t parts);
void quern_plan_destroy(quern_plan *plan);

/* ---- Preprocess: decoded images of any sizes to one model input, in one pass ---- */

typedef enum quern_fit {
    QUERN_FIT_STRETCH = 0,
    QUERN_FIT_LETTERBOX = 1,        /* keep the aspect ratio, centre, pad with pad_value */
    QUERN_FIT_CENTER_CROP = 2,      /* scale the shorter side to short_side, keep the middle */
    QUERN_FIT_CENTER_CROP_FLOOR = 3 /* the same; an odd margin is halved downwards, not to even */
} quern_fit;

/* One channel's entries of the three arrays below. */
typedef struct quern_channel {
    float mean, std, pad_value;
    uint32_t reserved[5];
} quern_channel;

/* real = (pixel * pixel_scale - mean[c]) / std[c]. Each array holds a value for every channel,
 * in the batch's order. */
typedef struct quern_preprocess_params {
    quern_resize_params resize;
    quern_fit fit;
    int32_t swap_red_blue;
    int64_t short_side; /* 0 = the smallest that covers the output */
    double pixel_scale; /* 0 = 1 */
    float mean[4];
    float std[4];             /* all 0 = all 1 */
    float pad_value[4];       /* a pixel, normalized like any other */
    int32_t pad_is_real;      /* or else pad_value is written as it is */
    int32_t resize_in_floats; /* integers are resized as f32, and never rounded */
    int32_t composite; /* an image of 2 or 4 channels goes over `background` before it is resized */
    float background[3]; /* a pixel, as the image stores it */
    /* Cuts the output into rows of patches; 0 x 0 = none. See quern_preprocess_batch. */
    int32_t patch_h, patch_w;
    int32_t merge, frames;         /* 0 = 1 */
    const quern_channel *channels; /* in place of the arrays, for any number of channels; or NULL */
    uint64_t reserved[2];
} quern_preprocess_params;

/* The whole resized image's rectangle in output pixels, for mapping boxes and masks back.
 * A crop gives a negative corner. */
typedef struct quern_placement {
    int64_t top, left, h, w;
    uint64_t reserved[4];
} quern_placement;

/* images: `count` tensors with n = 1. batch: n = count * frames, any layout, float or quantized.
 * placements: `count` results, or NULL. */
quern_status quern_preprocess(quern_context *context, size_t count, const quern_tensor *images,
                              const quern_tensor *batch, const quern_preprocess_params *params,
                              quern_placement *placements);

/* Which part of an image goes where. */
typedef struct quern_region {
    quern_box box; /* all 0 = params.resize.box */
    int64_t top, left, h,
        w; /* of the resized box in the output, which it may overhang; all 0 = by fit */
    uint64_t reserved[4];
} quern_region;

/* Each image has a destination of its own, and an image may repeat. `regions` and `placements` have
 * `count` entries, or are NULL. An image of n frames is a video. Its destination's n is that,
 * rounded up to a multiple of params.frames, and the last frame is repeated to fill it.
 *
 * With patches, a destination describes the dense tensor before it is cut, and its memory gets the
 * same elements with a row for each patch. Patches come in blocks of merge x merge, both in reading
 * order. A row runs (c, frame, y, x) for NCHW, and (frame, y, x, c) for NHWC. */
quern_status quern_preprocess_batch(quern_context *context, size_t count,
                                    const quern_tensor *images, const quern_tensor *dsts,
                                    const quern_region *regions,
                                    const quern_preprocess_params *params,
                                    quern_placement *placements);

/* For a stream of images of one size: one entry of quern_preprocess_batch, whose n is then given to
 * quern_plan_run or quern_plan_run_part. `region` and `placement` may be NULL. */
quern_status quern_plan_preprocess(quern_context *context, const quern_tensor *image,
                                   const quern_tensor *dst, const quern_region *region,
                                   const quern_preprocess_params *params,
                                   quern_placement *placement, quern_plan **plan);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
