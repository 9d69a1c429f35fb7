/* A Viterbi beam search for words in a CTC posteriorgram, over a prefix tree of their pronunciations. */
#include <math.h>
#include <stdlib.h>

#include "voxkiosk.h"

#define MAX_PATHS 96
#define PROBABILITY_FLOOR 1e-6f
#define NO_WORD (-1)

typedef struct {
    int32_t node;
    int32_t on_blank; /* after the node's phone */
    int32_t last;     /* the frame at which its last whole word ended */
    float score;      /* includes the cost of the likeliest word that it can still become */
} path;

typedef struct {
    path paths[MAX_PATHS];
    size_t count;
    float best, beam;
} path_set;

/* The best word that ends at a frame, and the frame at which the word before it ended. */
typedef struct {
    int32_t leaf, last;
} word_end;

/* Keeps the better of two paths in one state. When the set is full, its worst path makes way. */
static void offer(path_set *set, path next)
{
    if (next.score < set->best - set->beam)
        return;
    set->best = fmaxf(set->best, next.score);
    size_t place = set->count, worst = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (set->paths[i].node == next.node && set->paths[i].on_blank == next.on_blank) {
            place = i;
            break;
        }
        if (set->paths[i].score < set->paths[worst].score)
            worst = i;
    }
    if (place == MAX_PATHS)
        place = worst;
    if (place == set->count)
        set->paths[set->count++] = next;
    else if (next.score > set->paths[place].score)
        set->paths[place] = next;
}

static int has_valid_children(const vk_word_tree *tree, int32_t node)
{
    int32_t first = tree->children[node], stop = tree->children[node + 1];
    return first > 0 && first <= stop && (size_t)stop <= tree->nodes;
}

/* Moves every path on by one frame, whose log probabilities are `scores`. */
static int advance(const vk_word_tree *tree, const float *scores, size_t width, const path_set *before,
                   path_set *after)
{
    for (size_t i = 0; i < before->count; i++) {
        path from = before->paths[i];
        if (from.score < before->best - before->beam)
            continue;
        uint8_t phone = tree->phones[from.node];
        offer(after, (path){from.node, 1, from.last, from.score + scores[0]});
        if (!from.on_blank)
            offer(after, (path){from.node, 0, from.last, from.score + scores[phone]});
        if (!has_valid_children(tree, from.node))
            return VK_BAD_ARGUMENT;
        for (int32_t child = tree->children[from.node]; child < tree->children[from.node + 1]; child++) {
            uint8_t next = tree->phones[child];
            if (next >= width || !has_valid_children(tree, child))
                return VK_BAD_ARGUMENT;
            float score = from.score + scores[next] + tree->costs[from.node] - tree->costs[child];
            if (next && (from.on_blank || next != phone))
                offer(after, (path){child, 0, from.last, score});
        }
    }
    return VK_OK;
}

/* Starts a path at the root, after the best word that ends in this frame. */
static void end_word(const vk_word_tree *tree, path_set *set, int32_t frame, word_end *end)
{
    float best = -INFINITY;
    for (size_t i = 0; i < set->count; i++) {
        path from = set->paths[i];
        int32_t leaf = tree->children[from.node];
        if (from.on_blank || leaf == tree->children[from.node + 1] || tree->phones[leaf])
            continue;
        float score = from.score + tree->costs[from.node] - tree->costs[leaf];
        if (score > best) {
            best = score;
            *end = (word_end){leaf, from.last};
        }
    }
    if (best > -INFINITY)
        offer(set, (path){0, 1, frame, best});
}

/* Of the path that is between words, or else of the best one. */
static int32_t last_word_end(const path_set *set)
{
    path best = {0, 0, NO_WORD, -INFINITY};
    for (size_t i = 0; i < set->count; i++) {
        if (!set->paths[i].node)
            return set->paths[i].last;
        if (set->paths[i].score > best.score)
            best = set->paths[i];
    }
    return best.last;
}

int vk_best_words(const float *posteriors, size_t frames, size_t width, vk_word_tree tree, float beam,
                  int32_t *leaves)
{
    if (!width || width > UINT8_MAX || !tree.nodes || tree.phones[0] || frames > INT32_MAX)
        return VK_BAD_ARGUMENT;
    word_end *ends = malloc((frames + 1) * sizeof *ends);
    if (!ends)
        return VK_NO_MEMORY;
    path_set sets[2] = {{.paths = {{0, 1, NO_WORD, 0}}, .count = 1, .beam = beam}, {.beam = beam}};
    int status = VK_OK;
    for (size_t frame = 0; frame < frames && status == VK_OK; frame++, posteriors += width) {
        float scores[UINT8_MAX];
        for (size_t phone = 0; phone < width; phone++)
            scores[phone] = logf(posteriors[phone] + PROBABILITY_FLOOR);
        path_set *after = &sets[(frame + 1) % 2];
        after->count = 0;
        after->best = -INFINITY;
        status = advance(&tree, scores, width, &sets[frame % 2], after);
        end_word(&tree, after, (int32_t)frame, &ends[frame]);
        leaves[frame] = 0;
    }
    int32_t frame = status == VK_OK ? last_word_end(&sets[frames % 2]) : NO_WORD;
    for (; frame != NO_WORD; frame = ends[frame].last)
        leaves[frame] = ends[frame].leaf;
    free(ends);
    return status;
}
