/* The options that every job has. */
#include "job/job.h"

/* 16384 x 16384, as in the codec; the command's message names the limit in force. */
enum { DEFAULT_MAX_PIXELS = 1 << 28 };

static const struct name format_names[] = {
    {"png", QUERN_FILE_PNG},
    {"jpeg", QUERN_FILE_JPEG},
    {"jpg", QUERN_FILE_JPEG},
    {"webp", QUERN_FILE_WEBP},
    {0},
};

static bool read_quality(const struct flag *flag, const char *text)
{
    int64_t quality = 0;
    if (!scan_integers(text, 1, &quality, 1) || quality > 100)
        return refuse_value(flag, text, "a whole number from 1 to 100");
    *(int32_t *)flag->target = (int32_t)quality;
    return true;
}

static void check_job(const struct job *job, const char *command)
{
    if (job->operands.count > 0 && job->input_list)
        usage_error(command, "give either input files or --files-from, not both");
    if (job->operands.count == 0 && !job->input_list)
        usage_error(command, "no input file is given");
    if (!job->output)
        usage_error(command, "no output is given: add -o OUT");
}

void parse_job(struct job *job, struct usage usage, int argc, char **argv)
{
    int32_t keep_format = 0, keep_alpha = 0;
    const struct flag flags[] = {
        HEADING("Inputs"),
        {"files-from", "LIST", "take the inputs from a file, one a line; - is standard input",
         read_text, .target = &job->input_list},
        {"recursive", NULL, "also take the pictures in a folder's folders", read_on,
         &job->recursive, .letter = 'r'},
        {"skip-bad", NULL, "leave out the pictures that fail, and say which", read_on,
         .target = &job->skip_bad},
        {"keep-format", NULL, "keep a picture's gray, alpha and 16 bits; the default is 8-bit RGB",
         read_on, .target = &keep_format},
        {"keep-alpha", NULL, "read a picture that has transparency as 8-bit RGBA", read_on,
         .target = &keep_alpha},
        {"max-pixels", "N", "refuse larger pictures (default 268435456)", read_positive,
         .target = &job->decoding.max_pixels},
        HEADING("Output"),
        {"output", "OUT", "a .npy file, a folder for pictures, or one .png, .jpg or .webp file",
         read_text, &job->output, .letter = 'o'},
        {"format", "F", "of the pictures in a folder", read_name, &job->encoding.format,
         .names = format_names},
        {"quality", "Q", "of JPEG and WebP, from 1 to 100 (default 90)", read_quality,
         .target = &job->encoding.quality},
        {"lossless", NULL, "write WebP without loss", read_on, .target = &job->encoding.lossless},
        {"manifest", NULL, "print a table of each input's result, or why it was skipped", read_on,
         .target = &job->manifest},
        HEADING("Running"),
        {"threads", "N", "default: QUERN_NUM_THREADS, or else every core", read_int32,
         .target = &job->threads},
        {"stats", NULL, "print the instruction set, the threads, and each stage's time", read_on,
         .target = &job->stats},
        {"repeat", "N", "for --stats, time the fastest of N runs of the operation", read_positive,
         .target = &job->repeat},
        {0},
    };
    usage.tables[MAX_FLAG_TABLES - 1] = flags;
    job->operands = parse_flags(&usage, argc, argv);
    check_job(job, argv[0]);
    if (keep_format || keep_alpha)
        job->decoding.mode = keep_format ? QUERN_DECODE_KEEP_FORMAT : QUERN_DECODE_KEEP_ALPHA;
    if (!job->decoding.max_pixels)
        job->decoding.max_pixels = DEFAULT_MAX_PIXELS;
    if (!job->results_per_image)
        job->results_per_image = 1;
}
