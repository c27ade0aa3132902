/* The results that the real frameworks gave; README.md describes the file. */
#include <stdio.h>

#include "resample/trials.h"
#include "simd/tiers.h"

static const char header[] = "compat\tfilter\tcoords\tantialias\tdtype\tn\tc\tin_h\tin_w\tout_h\t"
                             "out_w\tscale_h\tscale_w\tsrc_scale\tsrc_zp\tdst_scale\tdst_zp\t"
                             "border\tborder_value\tseed\tcrc32";

static char *next_field(char **line)
{
    char *field = strsep(line, "\t");
    cr_assert_not_null(field, "a row has too few fields");
    return field;
}

static double next_number(char **line)
{
    char *field = next_field(line);
    char *end = NULL;
    double number = strtod(field, &end);
    cr_assert(end != field && !*end, "'%s' is not a number", field);
    return number;
}

/* The field's place among `names`, each of which stands between spaces. */
static int next_name(char **line, const char *names)
{
    char word[32];
    (void)snprintf(word, sizeof word, " %s ", next_field(line));
    const char *found = strstr(names, word);
    cr_assert_not_null(found, "%sis none of%s", word, names);
    int index = 0;
    for (; names < found; names++)
        index += *names == ' ';
    return index;
}

static struct trial parse_row(char *line, uint32_t *crc)
{
    struct trial trial = {0};
    quern_resize_params *params = &trial.params;
    quern_tensor *src = &trial.src.shape;
    quern_tensor *dst = &trial.dst.shape;
    params->compat = next_name(
        &line,
        " none pytorch pytorch_quantized tensorflow tflite one acl pillow opencv pillow_13 ");
    params->filter = next_name(&line, " bilinear nearest bicubic lanczos3 box area ");
    params->coords = next_name(&line, " default half_pixel align_corners asymmetric ");
    params->antialias = (int32_t)next_number(&line);
    src->dtype = dst->dtype = 1 + next_name(&line, " f32 u8 i8 i16 i32 f16 bf16 u16 f64 i64 ");
    src->n = dst->n = (int64_t)next_number(&line);
    src->c = dst->c = (int64_t)next_number(&line);
    int64_t *const sides[] = {&src->h, &src->w, &dst->h, &dst->w};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        *sides[i] = (int64_t)next_number(&line);
    params->scale_h = next_number(&line);
    params->scale_w = next_number(&line);
    src->scale = (float)next_number(&line);
    src->zero_point = (int32_t)next_number(&line);
    dst->scale = (float)next_number(&line);
    dst->zero_point = (int32_t)next_number(&line);
    params->border = next_name(&line, " replicate constant ");
    params->border_value = next_number(&line);
    trial.seed = strtoull(next_field(&line), NULL, 10);
    *crc = (uint32_t)strtoul(next_field(&line), NULL, 16);
    return trial;
}

/* Gives the number of runs. Results after the first are compared with it, which is quicker. */
static int check_row(char *line, int number, quern_context **contexts, int count)
{
    uint32_t crc = 0;
    struct trial trial = parse_row(line, &crc);
    quern_tensor src = recorded_input(&trial);
    quern_tensor right = {0};
    int runs = 0;
    for (const struct kernels *tier = next_tier(NULL); runs < 2 * count; runs++) {
        trial.src.shape.layout = trial.dst.shape.layout = runs % 2 ? QUERN_NCHW : QUERN_NHWC;
        quern_tensor got = run_trial(contexts[runs / 2], &trial, &src);
        bool matches = right.data ? first_difference(&got, &right) < 0 : crc32_of(&got) == crc;
        if (!matches)
            cr_expect_fail("line %d differs on %s: %s", number, tier->name, describe_trial(&trial));
        if (matches && !right.data)
            right = got;
        else
            free(got.data);
        tier = runs % 2 ? next_tier(tier) : tier;
    }
    free(src.data);
    free(right.data);
    return runs;
}

static bool read_line(FILE *file, char *line, int size)
{
    if (!fgets(line, size, file))
        return false;
    line[strcspn(line, "\r\n")] = '\0';
    return true;
}

Test(vectors, match_in_both_layouts_on_every_tier)
{
    const char *path = getenv("QUERN_TEST_VECTORS");
    FILE *file = fopen(path, "r");
    cr_assert_not_null(file, "cannot read QUERN_TEST_VECTORS, %s", path);
    char line[512];
    cr_assert(read_line(file, line, sizeof line) && strcmp(line, header) == 0,
              "%s must start with the line: %s", path, header);
    quern_context *contexts[TIER_COUNT];
    int count = 0;
    for (const struct kernels *tier = NULL; (tier = next_tier(tier));)
        contexts[count++] = context_of(tier);
    int runs = 0;
    for (int number = 2; read_line(file, line, sizeof line); number++)
        runs += line[0] ? check_row(line, number, contexts, count) : 0;
    cr_assert_gt(runs, 0, "%s has no rows", path);
    contexts_destroy(contexts, count);
    (void)fclose(file);
}
