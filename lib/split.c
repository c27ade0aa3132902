#include "split.h"

#include "util.h"

/* Costs are in cycles. docs/threading.md has the measurements behind these. */
enum {
    /* Handing work to a thread that is awake pays from about here. */
    LEAST_GRAIN = 16000,
    /* Waking a thread pays from about here. */
    WORTH_WAKING = 128000,
    /* A grain holds this many times what it costs to start on it. */
    STARTS_PER_GRAIN = 4,
    /* By default no share is a smaller part of a home range: each share has its own overhead. */
    FINEST_SHARE = 16,
    /* Each piece takes a step more than its cost, for which half of the steps are kept. */
    MOST_PIECES = MAX_STEPS / 2
};

static int64_t cost_of(const struct piece *piece)
{
    return saturating_add(saturating_mul(piece->rows, piece->row_cost), piece->start_cost);
}

struct totals quern_split_totals(const struct piece *pieces, size_t count)
{
    struct totals totals = {0};
    int64_t costliest = 0;
    for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
        if (!piece->rows)
            continue;
        int64_t cost = cost_of(piece);
        totals.rows = saturating_add(totals.rows, piece->rows);
        totals.elements =
            saturating_add(totals.elements, saturating_mul(piece->rows, piece->row_elements));
        totals.cost = saturating_add(totals.cost, cost);
        totals.scratch_bytes = max64(totals.scratch_bytes, piece->scratch_bytes);
        if (cost > costliest) {
            costliest = cost;
            totals.start_cost = piece->start_cost;
        }
    }
    return totals;
}

int64_t quern_split_default_grain(const struct totals *totals)
{
    return max64(LEAST_GRAIN, saturating_mul(totals->start_cost, STARTS_PER_GRAIN));
}

int quern_split_threads(const quern_config *config, const struct totals *totals, size_t count)
{
    int64_t work = config->grain_size ? totals->elements : totals->cost;
    int64_t grain = config->grain_size ? config->grain_size : quern_split_default_grain(totals);
    if (work <= grain || config->threads == 1 || count > MOST_PIECES)
        return 1;
    int64_t threads = min64(min64(ceil_div(work, grain), totals->rows), config->threads);
    /* 160 equal rows take as long on 128 threads as on 80. */
    if (count == 1)
        threads = ceil_div(totals->rows, ceil_div(totals->rows, threads));
    return (int)threads;
}

/* How far costs must be shifted down to count steps. The exact sum may pass 64 bits. */
static int cost_shift(const struct piece *pieces, size_t count)
{
    unsigned __int128 sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += pieces[i].rows ? (uint64_t)cost_of(&pieces[i]) : 0;
    int shift = 0;
    while (sum >> shift > MAX_STEPS - MOST_PIECES)
        shift++;
    return shift;
}

static int64_t lay_out(struct piece *pieces, size_t count)
{
    int shift = (int)min64(cost_shift(pieces, count), 63);
    int64_t steps = 0;
    for (size_t i = 0; i < count; i++) {
        pieces[i].position = steps;
        if (pieces[i].rows)
            steps += max64(cost_of(&pieces[i]) >> shift, 1);
    }
    return steps;
}

/* `value * part / whole`, to the nearest. */
static int64_t scale(int64_t value, int64_t part, int64_t whole)
{
    return (int64_t)(((unsigned __int128)value * (uint64_t)part + (uint64_t)whole / 2) /
                     (uint64_t)whole);
}

struct loop quern_split_loop(const quern_config *config, const struct totals *totals, int threads,
                             struct piece *pieces, size_t count)
{
    int64_t steps = lay_out(pieces, count);
    /* The last two shares of a default grain are its halves. */
    int64_t least = config->grain_size
                        ? scale(steps, config->grain_size, totals->elements)
                        : max64(scale(steps, quern_split_default_grain(totals) / 2, totals->cost),
                                steps / threads / FINEST_SHARE);
    return (struct loop){.steps = steps,
                         .least = max64(least, ceil_div(steps, totals->rows)),
                         .scratch_bytes = totals->scratch_bytes,
                         .threads = threads,
                         .brief = !config->grain_size && totals->cost < WORTH_WAKING};
}

/* The last piece that starts at or before `step`, which therefore has rows. */
static size_t piece_at(const struct split *split, int64_t step)
{
    size_t low = 0;
    size_t high = split->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (split->pieces[middle].position <= step)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* The edge between rows of piece `index` that is nearest to `step`. */
static int64_t row_at(const struct split *split, size_t index, int64_t step)
{
    const struct piece *piece = &split->pieces[index];
    int64_t end = index + 1 < split->count ? piece[1].position : split->steps;
    if (step <= piece->position)
        return 0;
    if (step >= end)
        return piece->rows;
    return scale(piece->rows, step - piece->position, end - piece->position);
}

/* The worker's note is one more than the piece of its last share. */
void quern_split_run(const void *argument, struct steps range, struct worker *worker)
{
    const struct split *split = argument;
    for (size_t i = piece_at(split, range.begin);
         i < split->count && split->pieces[i].position < range.end; i++) {
        struct share share = {.piece = i,
                              .begin = row_at(split, i, range.begin),
                              .end = row_at(split, i, range.end),
                              .scratch = worker->scratch,
                              .resumed = worker->note == (int64_t)i + 1};
        if (share.begin == share.end)
            continue;
        split->run(split->job, &share);
        worker->note = (int64_t)i + 1;
    }
}
