/* Runs the kernels without Python, so that they can be tested under sanitizers and emulators.
 *
 *   driver KERNEL [NUMBERS] <samples >values   both as raw 32-bit floats
 *   driver edges                               awkward lengths and values, in buffers of exact size
 *   driver name                                the instruction set
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "voxkiosk.h"

#define CHECK(condition)                                                                                     \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

typedef struct {
    float *at;
    size_t count;
} array;

static array allocate(size_t count)
{
    array values = {malloc(count ? count * sizeof(float) : 1), count};
    CHECK(values.at);
    return values;
}

static size_t frames_in(vk_framing framing, size_t length)
{
    return length < (size_t)framing.length ? 0 : (length - (size_t)framing.length) / (size_t)framing.hop + 1;
}

static array resampled(array in, int rate, int to_rate)
{
    vk_resampler *plan = vk_resampler_create(rate, to_rate, 32, 9);
    array out = allocate((size_t)((double)in.count * to_rate / rate + 0.5));
    CHECK(plan && vk_resample(plan, in.at, in.count, 0, 0, out.count, out.at) == VK_OK);
    vk_destroy(plan);
    return out;
}

static array mel(array in, vk_mel *plan)
{
    CHECK(plan);
    size_t frames = frames_in(vk_mel_framing(plan), in.count);
    array out = allocate(frames * (size_t)vk_mel_framing(plan).width);
    CHECK(vk_mel_frames(plan, in.at, in.count, frames + 1, out.at) == VK_BAD_ARGUMENT);
    CHECK(vk_mel_frames(plan, in.at, in.count, frames, out.at) == VK_OK);
    vk_destroy(plan);
    return out;
}

static array cpps(array in)
{
    vk_cpps *plan = vk_cpps_create();
    CHECK(plan);
    array out = allocate(frames_in(vk_cpps_framing(plan), in.count));
    CHECK(vk_cpps_frames(plan, in.at, in.count, out.count + 1, out.at) == VK_BAD_ARGUMENT);
    CHECK(vk_cpps_frames(plan, in.at, in.count, out.count, out.at) == VK_OK);
    vk_destroy(plan);
    return out;
}

static array cpps_of_squares(array in)
{
    vk_cpps *plan = vk_cpps_create();
    array out = allocate(in.count / 513), powers = allocate(out.count * 513);
    for (size_t i = 0; i < powers.count; i++)
        powers.at[i] = in.at[i] * in.at[i];
    CHECK(plan && vk_cpps_of_spectra(plan, powers.at, out.count, out.at) == VK_OK);
    free(powers.at);
    vk_destroy(plan);
    return out;
}

static array narrowed(double *wide, size_t count)
{
    array out = allocate(count);
    for (size_t i = 0; i < count; i++)
        out.at[i] = (float)wide[i];
    free(wide);
    return out;
}

static array spectrum(array in, int points)
{
    vk_spectrum *plan = vk_spectrum_create(points);
    double *energy = malloc((size_t)(points / 2 + 1) * sizeof(double));
    CHECK(plan && energy && vk_energy_spectrum(plan, in.at, in.count, energy) == VK_OK);
    vk_destroy(plan);
    return narrowed(energy, (size_t)(points / 2 + 1));
}

/* The frequencies, then the strengths. */
static array pitch(array in, enum vk_pitch_method method, int floor_hz, int ceiling_hz, vk_grid *grid)
{
    vk_pitch *plan = vk_pitch_create(method, floor_hz, ceiling_hz);
    CHECK(plan);
    *grid = vk_pitch_grid(plan, in.count);
    array out = allocate(2 * grid->count);
    CHECK(vk_pitch_track(plan, in.at, in.count, out.at, out.at + grid->count) == VK_OK);
    vk_destroy(plan);
    return out;
}

/* The positions, then the amplitudes. */
static array pulses(array in, int floor_hz, int ceiling_hz, size_t room)
{
    vk_grid grid;
    array track = pitch(in, VK_AUTOCORRELATION, floor_hz, ceiling_hz, &grid);
    double *found = malloc(room * sizeof(double));
    size_t count = room;
    CHECK(found && vk_pulses(in.at, in.count, 16000, grid, track.at, found, &count) == VK_OK &&
          count <= room);
    found = realloc(found, (2 * count + 1) * sizeof(double));
    CHECK(found && vk_pulse_amplitudes(in.at, in.count, found, count, found + count) == VK_OK);
    free(track.at);
    return narrowed(found, 2 * count);
}

static void expect_finite(array values)
{
    for (size_t i = 0; i < values.count; i++)
        CHECK(isfinite(values.at[i]));
    free(values.at);
}

enum { ZEROS, DIRECT, LOUDEST, DENORMAL, CLICK, NOISE, LOW_VOICE, HIGH_VOICE, BROKEN_VOICE, SHAPES };

static float awkward(int shape, size_t i)
{
    float noise = (float)((uint32_t)(i * i * 2654435761u) >> 8) / 8388608 - 1;
    switch (shape) {
    case ZEROS: return 0;
    case DIRECT: return 1;
    case LOUDEST: return i % 2 ? 16 : -16;
    case DENORMAL: return 1e-40f * noise;
    case CLICK: return i == 700;
    case NOISE: return noise;
    case LOW_VOICE: return (float)(i % 350) / 350;
    case HIGH_VOICE: return (float)(i % 9) / 9;
    default: return i / 900 % 2 ? 0 : (float)(i % 100) / 100;
    }
}

/* Reads the samples' sizes as rows of three chances. */
static array alignments(array in)
{
    const uint8_t symbols[] = {1, 2, 2, 1, 1, 1, 2, 1, 2, 3};
    const int32_t lengths[] = {0, 1, 8, 1};
    array chances = allocate(in.count / 3 * 3);
    for (size_t i = 0; i < chances.count; i++)
        chances.at[i] = fabsf(in.at[i]) / 16;
    double *fits = malloc(3 * sizeof(double));
    CHECK(vk_ctc_likelihoods(chances.at, in.count / 3, 3, symbols, lengths, 4, fits) == VK_BAD_ARGUMENT);
    CHECK(fits && vk_ctc_likelihoods(chances.at, in.count / 3, 3, symbols, lengths, 3, fits) == VK_OK);
    free(chances.at);
    return narrowed(fits, 3);
}

/* Two words, "1" and "1 2", as a tree and as a text. */
static void word_searches(array in)
{
    size_t frames = in.count / 3;
    array chances = allocate(in.count);
    for (size_t i = 0; i < chances.count; i++)
        chances.at[i] = fabsf(in.at[i]) / 16;
    int32_t *found = malloc((frames + 1) * sizeof *found);
    const uint8_t phones[] = {0, 1, 0, 2, 0};
    int32_t children[] = {1, 2, 4, 4, 5, 5};
    const float costs[] = {0, 1, 1, 2, 2};
    vk_word_tree tree = {phones, children, costs, 5};
    CHECK(found && vk_best_words(chances.at, frames, 3, tree, 50, found) == VK_OK);
    for (size_t frame = 0; frame < frames; frame++)
        CHECK(found[frame] == 0 || found[frame] == 2 || found[frame] == 4);
    children[2] = 9;
    CHECK(!frames || vk_best_words(chances.at, frames, 3, tree, 50, found) == VK_BAD_ARGUMENT);

    const uint8_t symbols[] = {0, 1, 0, 1, 0, 2, 0};
    const int32_t leads_to[] = {0, 1, 1, -1, -1, 2, 2};
    int32_t sources[] = {7, 13, 13, 1, 10, 13, 8, 13, 13, 3, 11, 13, 4, 3, 13, 5, 4, 3, 9, 13, 13};
    vk_text_states text = {symbols, sources, leads_to, 7, 3};
    vk_jump_costs jumps = {10, 2, 7, 0.05f};
    CHECK(vk_align_text(chances.at, frames, 3, text, jumps, found) == VK_OK);
    for (size_t frame = 0; frame < frames; frame++)
        CHECK(found[frame] >= 0 && found[frame] < 7);
    sources[20] = 14;
    CHECK(vk_align_text(chances.at, frames, 3, text, jumps, found) == VK_BAD_ARGUMENT);
    free(found);
    free(chances.at);
}

static void run_everything(array in)
{
    vk_grid grid;
    expect_finite(resampled(in, 48000, 10000));
    expect_finite(resampled(in, 8000, 16000));
    expect_finite(mel(in, vk_mfcc_create(8000)));
    expect_finite(mel(in, vk_mfcc_create(22050)));
    expect_finite(mel(in, vk_log_mel_create()));
    expect_finite(cpps(in));
    expect_finite(cpps_of_squares(in));
    expect_finite(spectrum(in, 256));
    expect_finite(alignments(in));
    word_searches(in);
    expect_finite(pitch(in, VK_CROSS_CORRELATION, 75, 600, &grid));
    expect_finite(pulses(in, 45, 2000, 1000));
    expect_finite(pulses(in, 200, 2000, 3));
}

static void edges(void)
{
    const size_t lengths[] = {0, 1, 3, 200, 400, 427, 1000, 1001, 1067, 1161, 2500};
    for (int shape = 0; shape < SHAPES; shape++)
        for (size_t n = 0; n < sizeof lengths / sizeof *lengths; n++) {
            array in = allocate(lengths[n]);
            for (size_t i = 0; i < in.count; i++)
                in.at[i] = awkward(shape, i);
            run_everything(in);
            free(in.at);
        }

    array in = allocate(5000); /* plans at the ends of their ranges */
    for (size_t i = 0; i < in.count; i++)
        in.at[i] = awkward(BROKEN_VOICE, i);
    expect_finite(resampled(in, 8001, 8000));
    expect_finite(resampled(in, 192000, 8000));
    expect_finite(mel(in, vk_mfcc_create(192000)));
    expect_finite(spectrum(in, 16384));
    for (int floor_hz = 45; floor_hz <= 200; floor_hz += 31) {
        vk_grid grid;
        expect_finite(pitch(in, VK_CROSS_CORRELATION, floor_hz, 2000, &grid));
        expect_finite(pitch(in, VK_AUTOCORRELATION, floor_hz, 2000, &grid));
    }
    free(in.at);
    CHECK(!vk_resampler_create(7999, 16000, 32, 9) && !vk_resampler_create(16000, 16000, 0, 9));
    CHECK(!vk_mfcc_create(192001) && !vk_spectrum_create(1000) &&
          !vk_pitch_create(VK_AUTOCORRELATION, 75, 75));
}

static array run(const char *kernel, array in, int first, int second)
{
    vk_grid grid;
    if (!strcmp(kernel, "resample"))
        return resampled(in, first, second);
    if (!strcmp(kernel, "mfcc"))
        return mel(in, vk_mfcc_create(first));
    if (!strcmp(kernel, "log-mel"))
        return mel(in, vk_log_mel_create());
    if (!strcmp(kernel, "cpps"))
        return cpps(in);
    if (!strcmp(kernel, "spectrum"))
        return spectrum(in, first);
    if (!strcmp(kernel, "pulses"))
        return pulses(in, first, second, in.count + 1);
    CHECK(!strcmp(kernel, "ac") || !strcmp(kernel, "cc"));
    return pitch(in, kernel[0] == 'a' ? VK_AUTOCORRELATION : VK_CROSS_CORRELATION, first, second, &grid);
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    if (!strcmp(argv[1], "name")) {
        fputs(vk_instruction_set(), stdout);
    } else if (!strcmp(argv[1], "edges")) {
        edges();
    } else {
        array in = allocate(1 << 20);
        in.count = fread(in.at, sizeof(float), in.count, stdin);
        array out = run(argv[1], in, argc > 2 ? atoi(argv[2]) : 0, argc > 3 ? atoi(argv[3]) : 0);
        CHECK(fwrite(out.at, sizeof(float), out.count, stdout) == out.count);
        free(in.at);
        free(out.at);
    }
    return 0;
}
