#include "codec/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

struct bytes read_file(const char *path)
{
    static uint8_t nothing;
    int fd = open(path, O_RDONLY);
    struct stat file = {0};
    cr_assert(fd >= 0 && fstat(fd, &file) == 0, "%s cannot be read", path);
    struct bytes bytes = {&nothing, (size_t)file.st_size};
    if (bytes.size)
        bytes.data = mmap(NULL, bytes.size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    cr_assert_neq(bytes.data, MAP_FAILED);
    close(fd);
    return bytes;
}

uint32_t checksum(struct bytes bytes)
{
    return (uint32_t)crc32_z(0, bytes.data, bytes.size);
}

int for_each_row(const char *path, int columns, void (*check)(char **fields))
{
    FILE *table = fopen(path, "r");
    cr_assert(table, "%s cannot be read", path);
    int rows = 0;
    for (char line[512]; fgets(line, sizeof line, table);) {
        if (line[0] == '#')
            continue;
        char *rest = line, *fields[8];
        for (int i = 0; i < columns; i++)
            fields[i] = strsep(&rest, "\t\n");
        cr_assert(fields[columns - 1], "row %d of %s is short", rows, path);
        check(fields);
        rows++;
    }
    (void)fclose(table);
    return rows;
}
