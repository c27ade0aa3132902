/* Turns the files on the command line into DETR's input, and says what became of each. */
#include <quern/codec.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_FILES = 16, MOST_BYTES = 16 << 20 };

/* A server would have these bytes from its requests. */
static quern_file load(const char *path)
{
    void *data = malloc(MOST_BYTES);
    FILE *stream = fopen(path, "rb");
    size_t size = data && stream ? fread(data, 1, MOST_BYTES, stream) : 0;
    if (stream)
        (void)fclose(stream);
    return (quern_file){data, size};
}

int main(int argc, char **argv)
{
    size_t count = argc <= MOST_FILES ? (size_t)argc - 1 : MOST_FILES;
    quern_file files[MOST_FILES];
    for (size_t i = 0; i < count; i++)
        files[i] = load(argv[i + 1]);

    quern_preset preset;
    quern_shape shape = {0};
    quern_file_info infos[MOST_FILES];
    quern_placement placements[MOST_FILES];
    quern_status status = quern_preset_find("detr", &preset);
    if (status == QUERN_OK)
        status = quern_files_shape(count, files, NULL, &preset, NULL, &shape, infos);
    float *input = shape.bytes > 0 ? malloc((size_t)shape.bytes) : NULL;
    if (status == QUERN_OK)
        status = quern_preprocess_files(NULL, count, files, NULL, &preset, NULL, input, shape.bytes,
                                        placements, infos);

    printf("%s: %d x %d x %d x %d\n", quern_status_name(status), (int)shape.dims[0],
           (int)shape.dims[1], (int)shape.dims[2], (int)shape.dims[3]);
    for (size_t i = 0; i < count; i++) {
        if (status == QUERN_OK && infos[i].status == QUERN_OK)
            printf("%zu: %d x %d became %d x %d\n", i, (int)infos[i].h, (int)infos[i].w,
                   (int)placements[i].h, (int)placements[i].w);
        else if (status == QUERN_OK)
            printf("%zu: %s\n", i, infos[i].message);
        free((void *)files[i].data);
    }
    free(input);
    return status != QUERN_OK;
}
