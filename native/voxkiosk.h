/* Signal kernels of voxkiosk.
 *
 * A plan holds tables only. It never changes after its `create`, so threads may share it, and the
 * caller releases it with `vk_destroy`. A `create` returns NULL for an argument out of range or for
 * lack of memory. Kernels keep no pointer and no state: a stream passes the samples that it still
 * holds, and a frame's value never depends on which other frames are in the call.
 *
 * Samples must be finite, and within [-16, 16]. Functions that return `int` give a `vk_status`.
 * build_ffi.py reads this file, so it holds declarations and no macros.
 */
#ifndef VOXKIOSK_H
#define VOXKIOSK_H

#include <stddef.h>
#include <stdint.h>

enum vk_status { VK_OK = 0, VK_NO_MEMORY = 1, VK_BAD_ARGUMENT = 2 };

void vk_destroy(void *plan);

/* The instruction set in use: "avx2", "sse2", "neon" or "generic". The environment variable
 * VOXKIOSK_KERNELS=baseline turns AVX2 off. */
const char *vk_instruction_set(void);

/* Resampling by a windowed sinc whose cut-off is centred on the lower Nyquist frequency. The window is
 * Kaiser's, or a raised cosine where `beta` is 0. */
typedef struct vk_resampler vk_resampler;
vk_resampler *vk_resampler_create(int rate, int to_rate, int zero_crossings, double beta);
/* How many input samples an output may read on either side of its own position. */
int vk_resampler_reach(const vk_resampler *plan);
/* Writes outputs `first` to `first + count - 1` of a stream. `samples` starts at input `origin` of
 * that stream, and whatever lies outside `samples` counts as zero. */
int vk_resample(const vk_resampler *plan, const float *samples, size_t length, int64_t origin, int64_t first,
                size_t count, float *out);

/* Frame i covers samples [i * hop, i * hop + length), and gives `width` values. */
typedef struct {
    int length, hop, width;
} vk_framing;

/* Log energies of mel bands: Kaldi's 13 MFCCs, or Whisper's 80 log10 bands at 16 kHz. */
typedef struct vk_mel vk_mel;
vk_mel *vk_mfcc_create(int rate);
vk_mel *vk_log_mel_create(void);
vk_framing vk_mel_framing(const vk_mel *plan);
int vk_mel_frames(const vk_mel *plan, const float *samples, size_t length, size_t frames, float *out);

/* Smoothed cepstral peak prominence in dB, of samples at 10 kHz. A frame's first sample only feeds
 * the pre-emphasis. Smoothing uses up to three frames on each side, from this call only. */
typedef struct vk_cpps vk_cpps;
vk_cpps *vk_cpps_create(void);
vk_framing vk_cpps_framing(const vk_cpps *plan);
int vk_cpps_frames(const vk_cpps *plan, const float *samples, size_t length, size_t frames, float *out);
/* The prominence of frames given as rows of 513 powers, with no smoothing over time. */
int vk_cpps_of_spectra(const vk_cpps *plan, const float *powers, size_t frames, float *out);

/* The power spectra of half-overlapping windows of `points` samples (256 to 16384, a power of two),
 * summed. Every sample weighs the same, so the `points / 2 + 1` bins add up to the signal's energy. */
typedef struct vk_spectrum vk_spectrum;
vk_spectrum *vk_spectrum_create(int points);
int vk_energy_spectrum(const vk_spectrum *plan, const float *samples, size_t length, double *out);

/* Pitch of samples at 16 kHz, after Boersma (1993), with Praat's standard thresholds and costs. */
enum vk_pitch_method { VK_AUTOCORRELATION, VK_CROSS_CORRELATION };
typedef struct vk_pitch vk_pitch;
vk_pitch *vk_pitch_create(enum vk_pitch_method method, int floor_hz, int ceiling_hz);
/* Frame i is centred `first + i * step` samples after the first sample. */
typedef struct {
    double first, step;
    size_t count;
} vk_grid;
/* The frames that fit in `length` samples, centred as a set. */
vk_grid vk_pitch_grid(const vk_pitch *plan, size_t length);
/* Gives each frame of the grid a frequency and a correlation; both are 0 where it is unvoiced. */
int vk_pitch_track(const vk_pitch *plan, const float *samples, size_t length, float *hz, float *strength);

/* Glottal pulses, by matching each period's waveform to the next. `hz` gives the pitch of the frames
 * of `grid`, which counts samples at `rate` here. Writes the pulses' positions in samples, in order;
 * `count` is the capacity of `pulses` on entry and the number found on return. */
int vk_pulses(const float *samples, size_t length, int rate, vk_grid grid, const float *hz, double *pulses,
              size_t *count);
/* The level around each pulse, or 0 for the first and the last. */
int vk_pulse_amplitudes(const float *samples, size_t length, const double *pulses, size_t count, double *out);

/* The log probability of `count` sequences under `frames` rows of `width` posteriors, summed over every
 * alignment. Column 0 is the blank. `symbols` holds the sequences end to end. */
int vk_ctc_likelihoods(const float *posteriors, size_t frames, size_t width, const uint8_t *symbols,
                       const int32_t *lengths, size_t count, double *out);

/* Pronunciations as a prefix tree, whose root is node 0. The children of node n are the nodes from
 * `children[n]` up to `children[n + 1]`. Where a word ends, the first child is its leaf, whose phone is 0.
 * A node's cost is the negative log probability of the likeliest word below it. */
typedef struct {
    const uint8_t *phones;
    const int32_t *children; /* one more than there are nodes */
    const float *costs;
    size_t nodes;
} vk_word_tree;
/* The likeliest sequence of words, among paths within `beam` nats of the best. Gives each frame the leaf
 * of the word that ends there, or 0. */
int vk_best_words(const float *posteriors, size_t frames, size_t width, vk_word_tree tree, float beam,
                  int32_t *leaves);

/* The states of a text. Each has a slot for its score. After those come a slot for the best exit at each word
 * boundary, one for the best entry at each, and one that is never reached. */
typedef struct {
    const uint8_t *symbols;  /* the column of its score in a frame */
    const int32_t *sources;  /* three slots from which it is reached */
    const int32_t *leads_to; /* the boundary that it is an exit to, or -1 */
    size_t states, boundaries;
} vk_text_states;
/* In nats: for a jump, and for each word that it passes. */
typedef struct {
    float skip, skipped_word, repeat, repeated_word;
} vk_jump_costs;
/* Each frame's state on the best path from state 0 to the last boundary. `scores` are log probabilities. */
int vk_align_text(const float *scores, size_t frames, size_t width, vk_text_states text, vk_jump_costs costs,
                  int32_t *path);

#endif
