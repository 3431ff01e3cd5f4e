#include "plot.h"

#include "font.h"
#include "output.h"

#include <errno.h>
#include <inttypes.h>
#include <png.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* In pixels. */
enum {
    ZOOM = 2,
    LETTER = ZOOM * CLI_GLYPH_WIDTH,
    LINE = ZOOM * (CLI_GLYPH_HEIGHT + 3),
    MARGIN = 24,
    TICK = 6,
    WIDTH = 1120,
    MOST_HEIGHT = 1280,
    MAP_LEFT = 150,
    MAP_SIDE = 640, /* At most. */
    LEGEND_LEFT = MAP_LEFT + MAP_SIDE + 2 * MARGIN,
};

/* The shades are for cells with no mismatch, and then ever more of them. */
enum { PAPER, INK, FIRST_SHADE, SHADES = 7 };
static const uint8_t palette[FIRST_SHADE + SHADES][3] = {
    {255, 255, 255}, {32, 32, 32},  {232, 238, 242}, {253, 210, 96}, {250, 155, 61},
    {232, 92, 58},   {183, 42, 84}, {112, 24, 104},  {36, 12, 66},
};
static const struct {
    double below;
    const char *label;
} shades[SHADES] = {{0, "none"},        {0.01, "under 1%"}, {0.1, "1 to 10%"}, {0.25, "10 to 25%"},
                    {0.5, "25 to 50%"}, {1, "over 50%"},    {2, "all"}};

typedef struct canvas {
    uint8_t pixels[MOST_HEIGHT][WIDTH];
    int bottom; /* Of what has been drawn. */
} canvas;

static void fill(canvas *picture, int left, int top, int width, int height, int colour)
{
    for (int y = top; y < top + height && y < MOST_HEIGHT - MARGIN; y++) {
        for (int x = left > 0 ? left : 0; x < left + width && x < WIDTH; x++)
            picture->pixels[y][x] = (uint8_t)colour;
        picture->bottom = y > picture->bottom ? y : picture->bottom;
    }
}

typedef enum anchor { AT_START, AT_MIDDLE, AT_END } anchor;

static void CLI_PRINTF(5)
    draw_text(canvas *picture, int x, int y, anchor at, const char *format, ...)
{
    char text[(WIDTH - 2 * MARGIN) / LETTER + 1];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    x -= (int)at * (int)strlen(text) * LETTER / 2;
    for (const char *letter = text; *letter; letter++, x += LETTER)
        for (int row = 0; row < CLI_GLYPH_HEIGHT; row++)
            for (int column = 0; column < CLI_GLYPH_WIDTH; column++)
                if (cli_glyph_has_ink(*letter, column, row))
                    fill(picture, x + ZOOM * column, y + ZOOM * row, ZOOM, ZOOM, INK);
}

/* Writes `text` beside a label, folded at spaces, and returns where the next line goes. */
static int write_entry(canvas *picture, int y, const char *label, const char *text)
{
    enum { ROOM = (WIDTH - MARGIN - MAP_LEFT) / LETTER, MOST_LINES = 4 };
    draw_text(picture, MARGIN, y, AT_START, "%s", label);
    for (int line = 0; *text && line < MOST_LINES; line++, y += LINE) {
        const char *space = strlen(text) > ROOM ? memrchr(text, ' ', ROOM + 1) : NULL;
        const int length = space ? (int)(space - text) : (int)strnlen(text, ROOM);
        draw_text(picture, MAP_LEFT, y, AT_START, "%.*s", length, text);
        text += length + (space != NULL);
    }
    return y;
}

static int write_heading(canvas *picture, const char *name, const nfp_comparison *comparison)
{
    const nfp_tensor *actual = &comparison->actual;
    const nfp_compare_details *details = comparison->details;
    char text[2 * sizeof(cli_text)];
    snprintf(text, sizeof text, "%.200s, %s %s", name, nfp_format_name(actual->format),
             cli_axes_text(actual->shape, actual->rank).text);
    int y = write_entry(picture, MARGIN, "tensor", text);
    snprintf(text, sizeof text, "%" PRIu64 " of %" PRIu64 " elements differ; SQNR %.2f dB",
             comparison->mismatches, comparison->elements, comparison->sqnr);
    y = write_entry(picture, y, comparison->match ? "match" : "mismatch",
                    comparison->same_shape ? text : "the shapes differ");
    for (uint32_t i = 0; i < details->cause_count; i++) {
        snprintf(text, sizeof text, "%s: %s", details->causes[i].id, details->causes[i].finding);
        y = write_entry(picture, y, "cause", text);
    }
    return *details->pattern ? write_entry(picture, y, "only in", details->pattern) : y;
}

static int shade_of(const nfp_error_map *map, uint32_t cell)
{
    const uint64_t size = map->elements[cell], mismatches = map->mismatches[cell];
    if (size == 0)
        return PAPER;
    int shade = 0;
    while (mismatches > 0 && (double)mismatches / (double)size >= shades[shade].below)
        shade++;
    return FIRST_SHADE + shade;
}

/* A power of two, with that many cells between labels taking `room` pixels at least. */
static uint32_t cells_between_labels(int cell, int room)
{
    uint32_t cells = 1;
    while ((int)cells * cell < room)
        cells *= 2;
    return cells;
}

static void draw_map(canvas *picture, int top, const nfp_comparison *comparison)
{
    enum { LARGEST_CELL = 40 };
    const nfp_error_map *map = &comparison->details->map;
    const nfp_tensor *tensor = &comparison->actual;
    const bool vector =
        tensor->rank == 0 || tensor->shape[tensor->rank - 1] == comparison->elements;
    const int across = MAP_SIDE / (int)map->width, down = MAP_SIDE / (int)map->height;
    const int width = across < LARGEST_CELL ? across : LARGEST_CELL;
    const int height = down < LARGEST_CELL ? down : LARGEST_CELL;
    draw_text(picture, MAP_LEFT + (int)map->width * width / 2, top, AT_MIDDLE,
              vector ? "offset" : "column");
    draw_text(picture, MAP_LEFT - 3 * LETTER, top + LINE, AT_END, vector ? "element" : "row");
    top += 2 * LINE + TICK;

    fill(picture, MAP_LEFT - 1, top - 1, (int)map->width * width + 2, (int)map->height * height + 2,
         INK);
    for (uint32_t row = 0; row < map->height; row++)
        for (uint32_t column = 0; column < map->width; column++)
            fill(picture, MAP_LEFT + (int)column * width, top + (int)row * height, width, height,
                 shade_of(map, row * map->width + column));

    const int label = (snprintf(NULL, 0, "%" PRIu64, map->columns) + 2) * LETTER;
    for (uint32_t column = 0; column < map->width; column += cells_between_labels(width, label)) {
        const int x = MAP_LEFT + (int)column * width;
        fill(picture, x - 1, top - TICK, 1, TICK, INK);
        draw_text(picture, x, top - TICK - LINE + 4, AT_MIDDLE, "%" PRIu64,
                  column * map->cell_columns);
    }
    for (uint32_t row = 0; row < map->height; row += cells_between_labels(height, 2 * LINE)) {
        const int y = top + (int)row * height;
        fill(picture, MAP_LEFT - TICK, y - 1, TICK, 1, INK);
        draw_text(picture, MAP_LEFT - 2 * TICK, y - 7, AT_END, "%" PRIu64,
                  row * map->cell_rows * (vector ? map->columns : 1));
    }
}

static void draw_legend(canvas *picture, int y, const nfp_error_map *map)
{
    draw_text(picture, LEGEND_LEFT, y, AT_START, "Mismatches in a cell");
    y += LINE;
    draw_text(picture, LEGEND_LEFT, y, AT_START, "of %" PRIu64 " x %" PRIu64 " element%s",
              map->cell_rows, map->cell_columns, cli_plural(map->cell_rows * map->cell_columns));
    for (int shade = 0; shade < SHADES; shade++) {
        y += LINE + TICK;
        fill(picture, LEGEND_LEFT, y, 2 * LINE, LINE, FIRST_SHADE + shade);
        draw_text(picture, LEGEND_LEFT + 2 * LINE + LETTER, y + 4, AT_START, "%s",
                  shades[shade].label);
    }
}

static bool save(const char *path, const canvas *picture)
{
    char *temporary;
    cli_need(asprintf(&temporary, "%s.%d.tmp", path, getpid()) < 0 ? NULL : temporary);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = WIDTH,
                       .height = (png_uint_32)picture->bottom + MARGIN,
                       .format = PNG_FORMAT_RGB_COLORMAP,
                       .colormap_entries = FIRST_SHADE + SHADES};
    const bool saved = png_image_write_to_file(&image, temporary, 0, picture->pixels, 0, palette) &&
                       rename(temporary, path) == 0;
    if (!saved) {
        cli_fail("%s: cannot write: %s", path, strerror(errno));
        remove(temporary);
    }
    free(temporary);
    return saved;
}

bool cli_can_plot(const char *path)
{
    const char *ending = strrchr(path, '.');
    if (ending && strcasecmp(ending, ".png") == 0) /* So it is no input either. */
        return true;
    cli_fail("--plot: %s does not end in .png", path);
    return false;
}

bool cli_plot(const char *path, const char *name, const nfp_comparison *comparison)
{
    canvas *picture = cli_need(calloc(1, sizeof *picture));
    const int top = write_heading(picture, name, comparison) + LINE;
    if (comparison->details->map.mismatches) {
        draw_map(picture, top, comparison);
        draw_legend(picture, top + 2 * LINE + TICK, &comparison->details->map);
    }
    const bool saved = save(path, picture);
    free(picture);
    return saved;
}
