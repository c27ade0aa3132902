#include "runtime/settings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/status.h"
#include "base/util.h"

/* A setting that is a number from 0 to `most`, or one of `words`, which stands for its index. */
struct option {
    const char *field, *variable;
    int64_t most;
    const char *const *words;
    const char *allowed;
};

static const char *const PINNING_WORDS[] = {"auto", "none", "compact", "spread"};
static const char *const ISA_WORDS[] = {"auto", "scalar", "avx2", "avx512", "neon", "portable"};

static const struct option THREADS = {"threads", "QUERN_NUM_THREADS", MAX_THREADS, NULL,
                                      "a whole number from 1 to 4096, or 0 for the default"};
static const struct option GRAIN = {"grain_size", "QUERN_GRAIN_SIZE", INT64_MAX, NULL,
                                    "a whole number of elements, or 0 for the default"};
static const struct option PINNING = {"pinning", "QUERN_PINNING", QUERN_PIN_SPREAD, PINNING_WORDS,
                                      "auto, none, compact or spread"};
static const struct option ISA = {"isa", "QUERN_ISA", QUERN_ISA_PORTABLE, ISA_WORDS,
                                  "auto, scalar, portable, avx2, avx512 or neon"};
static const struct option VERBOSE = {NULL, "QUERN_VERBOSE", 1, NULL, "0 or 1"};

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* NULL for a text that is missing or blank. */
static const char *unless_blank(const char *text)
{
    return text && *skip_spaces(text) ? skip_spaces(text) : NULL;
}

static const char *variable(const char *name)
{
    return unless_blank(getenv(name));
}

/* `word` is in lower case. Not strcasecmp, which in a Turkish locale has another capital for i. */
static bool is_word(const char *text, const char *word)
{
    for (; *word; text++, word++) {
        if ((*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text) != *word)
            return false;
    }
    return !*skip_spaces(text);
}

/* The number before `stop` or the end of the text; negative if there is none. */
static int64_t parse_number(const char *text, char stop)
{
    char *end = NULL;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    char next = *skip_spaces(end);
    return end == text || errno || (next && next != stop) ? -1 : number;
}

static int64_t parse_option(const struct option *option, const char *text)
{
    if (!option->words)
        return parse_number(text, '\0');
    int64_t index = option->most;
    while (index >= 0 && !is_word(text, option->words[index]))
        index--;
    return index;
}

/* Checks the field in `*value`, or replaces a zero by the variable. */
static quern_status read_option(const struct option *option, int64_t *value, quern_origin *origin)
{
    if (*value < 0 || *value > option->most)
        return FAIL(QUERN_INVALID_ARGUMENT, "config.%s is %" PRId64 "; it must be %s",
                    option->field, *value, option->allowed);
    *origin = *value ? QUERN_FROM_CONFIG : QUERN_FROM_DEFAULT;
    const char *text = *value ? NULL : variable(option->variable);
    if (!text)
        return QUERN_OK;
    *value = parse_option(option, text);
    if (*value < 0 || *value > option->most)
        return FAIL(QUERN_INVALID_ARGUMENT, "%s is \"%.100s\"; it must be %s", option->variable,
                    text, option->allowed);
    if (*value)
        *origin = QUERN_FROM_ENVIRONMENT;
    return QUERN_OK;
}

static quern_status read_options(struct settings *settings)
{
    quern_config *config = &settings->config;
    quern_origins *origins = &settings->origins;
    int64_t threads = config->threads;
    int64_t pinning = (int)config->pinning;
    int64_t isa = (int)config->isa;
    int64_t verbose = 0;
    TRY(read_option(&THREADS, &threads, &origins->threads));
    TRY(read_option(&PINNING, &pinning, &origins->pinning));
    TRY(read_option(&ISA, &isa, &origins->isa));
    TRY(read_option(&GRAIN, &config->grain_size, &origins->grain_size));
    TRY(read_option(&VERBOSE, &verbose, &origins->verbose));
    config->threads = (int32_t)threads;
    config->pinning = (quern_pinning)pinning;
    config->isa = (quern_isa)isa;
    settings->verbose = verbose;
    return QUERN_OK;
}

static quern_status read_cpus(struct settings *settings)
{
    const char *field = unless_blank(settings->config.cpus);
    const char *text = field ? field : variable("QUERN_CPUS");
    settings->config.cpus = text;
    if (!text)
        return QUERN_OK;
    settings->origins.cpus = field ? QUERN_FROM_CONFIG : QUERN_FROM_ENVIRONMENT;
    if (!quern_cpus_parse(text, &settings->cpus))
        return FAIL(QUERN_INVALID_ARGUMENT,
                    "%s is \"%.100s\"; it must list CPUs from 0 to %d, as \"0-7,16-23\" does",
                    field ? "config.cpus" : "QUERN_CPUS", text, MAX_CPUS - 1);
    return QUERN_OK;
}

/* These belong to the host as much as to Quern, so a bad one is passed over. */
static void read_openmp(struct settings *settings)
{
    const char *list = variable("OMP_NUM_THREADS");
    int64_t threads = list ? parse_number(list, ',') : 0;
    if (!settings->config.threads && threads > 0 && threads <= MAX_THREADS) {
        settings->config.threads = (int32_t)threads;
        settings->origins.threads = QUERN_FROM_OPENMP;
    }
    const char *bind = variable("OMP_PROC_BIND");
    settings->openmp_unbinds = bind && is_word(bind, "false");
    settings->openmp_binds =
        bind || variable("OMP_PLACES") || variable("GOMP_CPU_AFFINITY") || variable("KMP_AFFINITY");
    settings->openmp_sizes_stacks = variable("OMP_STACKSIZE") || variable("OMP_STACKSIZE_ALL") ||
                                    variable("GOMP_STACKSIZE") || variable("KMP_STACKSIZE");
    const char *policy = variable("OMP_WAIT_POLICY");
    settings->openmp_passive = policy && is_word(policy, "passive");
}

quern_status quern_settings_read(const quern_config *config, struct settings *settings)
{
    *settings = (struct settings){0};
    if (config) {
        TRY(quern_check_reserved("config", config->reserved, COUNT_OF(config->reserved)));
        settings->config = *config;
    }
    TRY(read_options(settings));
    TRY(read_cpus(settings));
    read_openmp(settings);
    return QUERN_OK;
}

const char *quern_isa_word(quern_isa isa)
{
    return ISA_WORDS[isa];
}
