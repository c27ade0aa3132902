// A user's C++ program. Prints the header's version, the library's, and the mean of two pixels.
#include <cstdio>
#include <quern/quern.h>

int main()
{
    float pixels[2] = {1, 4};
    float mean = 0;
    quern_tensor src{};
    src.dtype = QUERN_F32;
    src.layout = QUERN_NCHW;
    src.n = src.c = src.h = src.w = 1;
    quern_tensor dst = src;
    src.w = 2;
    src.data = pixels;
    dst.data = &mean;
    quern_status status = quern_resize(nullptr, &src, &dst, nullptr);
    std::printf("%d.%d.%d %s %g\n", QUERN_VERSION_MAJOR, QUERN_VERSION_MINOR, QUERN_VERSION_PATCH,
                quern_version(), mean);
    return status;
}
