/* WebP through libwebp. An animation gives its first frame on a transparent black canvas, as it
 * does in Pillow. */
#include <string.h>
#include <webp/decode.h>
#include <webp/demux.h>

#include "decoding.h"
#include "orientation.h"

static void report(const struct decoding *decoding, VP8StatusCode code)
{
    if (code == VP8_STATUS_OUT_OF_MEMORY)
        quern_file_failed(decoding->info, QUERN_OUT_OF_MEMORY, "out of memory");
    else
        quern_file_failed(decoding->info, QUERN_INVALID_ARGUMENT, "damaged WebP");
}

/* The RIFF header counts the bytes that follow its first eight. */
static bool is_truncated(const struct decoding *decoding)
{
    size_t promised = 0;
    for (int i = 7; i >= 4; i--)
        promised = promised << 8 | decoding->data[i];
    return promised > decoding->size - 8;
}

/* Empty if there is no such chunk. */
static WebPData find_chunk(const WebPDemuxer *demuxer, const char *type)
{
    WebPChunkIterator iterator;
    WebPData chunk =
        WebPDemuxGetChunk(demuxer, type, 1, &iterator) ? iterator.chunk : (WebPData){0};
    WebPDemuxReleaseChunkIterator(&iterator);
    return chunk;
}

static int find_orientation(const WebPDemuxer *demuxer)
{
    WebPData exif = find_chunk(demuxer, "EXIF"), xmp = find_chunk(demuxer, "XMP ");
    int orientation = quern_exif_orientation(exif.bytes, exif.size);
    return orientation != NO_ORIENTATION ? orientation : quern_xmp_orientation(xmp.bytes, xmp.size);
}

/* The demuxer has checked that the frame lies on the canvas. */
static VP8StatusCode read_frame(const WebPIterator *frame, const struct row_writer *rows)
{
    for (int64_t y = 0; (frame->width < rows->w || frame->height < rows->h) && y < rows->h; y++)
        memset(row_address(rows, y), 0, (size_t)(rows->w * rows->pixel_bytes));
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return VP8_STATUS_INVALID_PARAM;
    config.output.colorspace = rows->pixel_bytes == 4 ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = (WebPRGBABuffer){
        .rgba = row_address(rows, frame->y_offset) + frame->x_offset * rows->pixel_bytes,
        .stride = (int)rows->stride,
        .size = (size_t)((frame->height - 1) * rows->stride + frame->width * rows->pixel_bytes)};
    VP8StatusCode code = WebPDecode(frame->fragment.bytes, frame->fragment.size, &config);
    for (int64_t y = 0; code == VP8_STATUS_OK && y < rows->h; y++)
        quern_finish_row(rows, y);
    return code;
}

static VP8StatusCode read_canvas(struct decoding *decoding, const WebPDemuxer *demuxer, bool alpha)
{
    WebPIterator frame;
    if (!WebPDemuxGetFrame(demuxer, 1, &frame))
        return VP8_STATUS_BITSTREAM_ERROR;
    struct header header = {.h = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_HEIGHT),
                            .w = WebPDemuxGetI(demuxer, WEBP_FF_CANVAS_WIDTH),
                            .channels = 3 + alpha,
                            .bits = 8,
                            .orientation = find_orientation(demuxer),
                            .needs_all_rows = true};
    VP8StatusCode code =
        quern_accept_header(decoding, header) ? read_frame(&frame, &decoding->rows) : VP8_STATUS_OK;
    WebPDemuxReleaseIterator(&frame);
    return code;
}

void quern_read_webp(struct decoding *decoding)
{
    if (is_truncated(decoding)) {
        quern_file_failed(decoding->info, QUERN_INVALID_ARGUMENT, TRUNCATED);
        return;
    }
    WebPBitstreamFeatures features;
    VP8StatusCode code = WebPGetFeatures(decoding->data, decoding->size, &features);
    if (code == VP8_STATUS_OK) {
        WebPDemuxer *demuxer = WebPDemux(&(WebPData){decoding->data, decoding->size});
        code = demuxer ? read_canvas(decoding, demuxer, features.has_alpha)
                       : VP8_STATUS_BITSTREAM_ERROR;
        WebPDemuxDelete(demuxer);
    }
    if (code != VP8_STATUS_OK)
        report(decoding, code);
}
