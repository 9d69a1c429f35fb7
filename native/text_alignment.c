/* A Viterbi search for a text's words, in which the reader may skip ahead or go back. */
#include <math.h>
#include <stdlib.h>

#include "voxkiosk.h"

#define SOURCES 3

/* How each boundary was reached at one frame. */
typedef struct {
    int32_t exit_state, entered_from;
} boundary_choice;

static int is_valid(vk_text_states text, size_t width)
{
    size_t slots = text.states + 2 * text.boundaries + 1;
    int valid = text.states && text.boundaries && slots <= INT32_MAX;
    for (size_t state = 0; state < text.states && valid; state++) {
        valid = text.symbols[state] < width && text.leads_to[state] < (int32_t)text.boundaries;
        for (size_t i = SOURCES * state; i < SOURCES * (state + 1); i++)
            valid = valid && text.sources[i] >= 0 && (size_t)text.sources[i] < slots;
    }
    return valid;
}

/* Fills in the slots of the exits and the entries from those of the states. A skip's cost is linear in its
 * length, so the best one to each boundary is a running maximum. A reader goes back only from the likeliest
 * place. So the time is in proportion to the text. */
static void cross_boundaries(vk_text_states text, vk_jump_costs costs, float *slots, boundary_choice *choices)
{
    float *exits = slots + text.states, *entries = exits + text.boundaries;
    int32_t boundaries = (int32_t)text.boundaries, likeliest = 0;
    for (int32_t at = 0; at < boundaries; at++) {
        exits[at] = -INFINITY;
        choices[at] = (boundary_choice){0, at};
    }
    for (size_t state = 0; state < text.states; state++) {
        int32_t at = text.leads_to[state];
        if (at >= 0 && slots[state] > exits[at]) {
            exits[at] = slots[state];
            choices[at].exit_state = (int32_t)state;
        }
    }
    for (int32_t at = 0; at < boundaries; at++) {
        float skipped = exits[likeliest] - costs.skipped_word * (float)(at - likeliest);
        entries[at] = exits[at];
        if (exits[at] > skipped) {
            likeliest = at;
        } else if (skipped - costs.skip > exits[at]) {
            entries[at] = skipped - costs.skip;
            choices[at].entered_from = likeliest;
        }
    }
    for (int32_t at = 0; at < likeliest; at++) {
        float repeated = exits[likeliest] - costs.repeat - costs.repeated_word * (float)(likeliest - at);
        if (repeated > entries[at]) {
            entries[at] = repeated;
            choices[at].entered_from = likeliest;
        }
    }
}

static void advance(vk_text_states text, const float *scores, const float *slots, float *next, uint8_t *chosen)
{
    for (size_t state = 0; state < text.states; state++) {
        const int32_t *sources = text.sources + SOURCES * state;
        float first = slots[sources[0]], second = slots[sources[1]], third = slots[sources[2]];
        float best = second > first ? second : first;
        chosen[state] = third > best ? 2 : second > first;
        next[state] = (third > best ? third : best) + scores[text.symbols[state]];
    }
}

/* The state that a slot's score came from. */
static int32_t state_of(vk_text_states text, const boundary_choice *choices, size_t slot)
{
    if (slot < text.states)
        return (int32_t)slot;
    size_t at = slot - text.states;
    if (at >= 2 * text.boundaries)
        return 0;
    return choices[at < text.boundaries ? at : (size_t)choices[at - text.boundaries].entered_from].exit_state;
}

int vk_align_text(const float *scores, size_t frames, size_t width, vk_text_states text, vk_jump_costs costs,
                  int32_t *path)
{
    if (!is_valid(text, width))
        return VK_BAD_ARGUMENT;
    size_t count = text.states + 2 * text.boundaries + 1;
    float *both = calloc(2 * count, sizeof *both);
    uint8_t *chosen = calloc(frames + 1, text.states);
    boundary_choice *choices = calloc(frames + 1, text.boundaries * sizeof *choices);
    int status = both && chosen && choices ? VK_OK : VK_NO_MEMORY;
    if (status == VK_OK) {
        for (size_t slot = 1; slot < 2 * count; slot++)
            both[slot] = -INFINITY;
        for (size_t frame = 0; frame <= frames; frame++) {
            float *slots = both + frame % 2 * count, *next = both + (frame + 1) % 2 * count;
            cross_boundaries(text, costs, slots, choices + frame * text.boundaries);
            if (frame < frames)
                advance(text, scores + frame * width, slots, next, chosen + frame * text.states);
        }
        size_t slot = count - 2; /* the entry past the last word */
        for (size_t frame = frames; frame--;) {
            size_t state = (size_t)(path[frame] = state_of(text, choices + (frame + 1) * text.boundaries, slot));
            slot = (size_t)text.sources[SOURCES * state + chosen[frame * text.states + state]];
        }
    }
    free(both);
    free(chosen);
    free(choices);
    return status;
}
