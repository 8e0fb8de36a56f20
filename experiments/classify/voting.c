#include "experiments/classify/voting.h"

#include <math.h>
#include <string.h>

/* The margin is 1. This leaves room for libsvm's tolerance and rounding. */
static const double SAFE_MARGIN = 0.95;

/* The training spaces are in order of class, so each class's rows follow each other. */
static otis_code list_rows(Voting *voting, const Sample *sample, int32_t fold, otis_error *error) {
    int32_t rows = voting->gram.kernel.rows;
    int32_t *trained;
    int32_t *targets;
    Scratch *scratch = voting->scratch;
    voting->classes = sample->classes->count;
    TRY(scratch_reserve(scratch, (void *)&trained, rows, sizeof *trained, error));
    TRY(scratch_reserve(scratch + 1, (void *)&targets, rows, sizeof *targets, error));
    TRY(scratch_reserve(scratch + 2, (void *)&voting->members, voting->classes, sizeof(RowList),
                        error));
    memset(voting->members, 0, voting->classes * sizeof(RowList));
    voting->targets = (RowList){0, targets};
    for (int32_t row = 0; row < rows; row++) {
        if (sample_fold(sample, row) == fold) {
            targets[voting->targets.count++] = row;
        } else if (row < sample_size(sample)) {
            RowList *members = voting->members + sample_class(sample, row);
            if (members->count++ == 0)
                members->rows = trained;
            *trained++ = row;
        }
    }
    return OTIS_OK;
}

/* Below this C, the votes of the machine for two classes do not depend on C.
 * - If one class is larger, some member i has a weight below C, so f(i) >= 1 on that class's side.
 *   No target is on the other side if f differs by less than 1 between it and any member.
 * - If they are of one size and some weight is below C, then one is in each class, and f differs by
 *   2 between those. Where it cannot, all weights are C, and f is proportional to C. */
static double least_telling_c(const Voting *voting, int32_t larger, int32_t smaller) {
    const RowList *members = voting->members;
    bool even = members[larger].count == members[smaller].count;
    RowList opposite = even ? members[smaller] : voting->targets;
    double reach = gram_reach(&voting->gram, members[larger], larger, smaller) +
                   gram_reach(&voting->gram, opposite, smaller, larger);
    return (even ? 2 : 1) * SAFE_MARGIN / reach;
}

static otis_code fit_and_decide(Voting *voting, const RowList sides[2], double c,
                                otis_error *error) {
    const SvmKernel *kernel = &voting->gram.kernel;
    TRY(svm_fit(&voting->svm, kernel, sides[0], sides[1], c, error));
    voting->effort.fits++;
    voting->effort.unsettled += voting->svm.unsettled;
    for (int32_t t = 0; t < voting->targets.count; t++)
        voting->for_first[t] = svm_decide(&voting->svm, kernel, voting->targets.rows[t]) > 0;
    return OTIS_OK;
}

/* Equal rows act as one. The sum W of their weights lies in [-q C, p C], if p are in the first
 * class and q in the second, and the objective has a kink at W = (p - q) C. */
typedef struct Twins {
    int32_t counts[2];
    double weight;
} Twins;

/* Whether W has reached an end or a kink that moves with C. */
static bool is_held_back(Twins twins, double c) {
    int32_t own = twins.counts[twins.weight < 0];
    int32_t other = twins.counts[twins.weight >= 0];
    double limit = (own > other ? own - other : own) * c;
    return twins.weight != 0 && fabs(twins.weight) >= (1 - 1e-9) * limit;
}

/* If C holds nothing back, f meets the optimality conditions of every larger C as well. */
static bool suits_larger_c(const Voting *voting, const RowList sides[2], double c) {
    const int32_t *twin = voting->gram.twin;
    const Svm *svm = &voting->svm;
    Twins *twins = voting->twins;
    for (int side = 0; side < 2; side++)
        for (int32_t k = 0; k < sides[side].count; k++)
            twins[twin[sides[side].rows[k]]] = (Twins){0};
    for (int side = 0; side < 2; side++)
        for (int32_t k = 0; k < sides[side].count; k++)
            twins[twin[sides[side].rows[k]]].counts[side]++;
    for (int32_t k = 0; k < svm->count; k++)
        twins[twin[svm->support[k]]].weight += svm->weights[k];
    for (int32_t k = 0; k < svm->count; k++)
        if (is_held_back(twins[twin[svm->support[k]]], c))
            return false;
    return true;
}

static int32_t *votes_of(const Voting *voting, int64_t c, int32_t target) {
    return voting->votes + (c * voting->targets.count + target) * voting->classes;
}

static otis_code vote_on_pair(Voting *voting, int32_t first, int32_t second, RealList cs,
                              const Poll *poll, otis_error *error) {
    const RowList sides[2] = {voting->members[first], voting->members[second]};
    int32_t lead = sides[0].count - sides[1].count;
    double telling =
        lead > 0 ? least_telling_c(voting, first, second) : least_telling_c(voting, second, first);
    memset(voting->for_first, lead > 0, voting->targets.count);
    double known_below = lead != 0 ? telling : 0;
    for (int64_t c = 0; c < cs.count; c++) {
        if (cs.values[c] >= known_below) {
            TRY(poll_caller(poll, error));
            TRY(fit_and_decide(voting, sides, cs.values[c], error));
            known_below = suits_larger_c(voting, sides, cs.values[c]) ? INFINITY : telling;
        }
        for (int32_t t = 0; t < voting->targets.count; t++)
            votes_of(voting, c, t)[voting->for_first[t] ? first : second]++;
    }
    return OTIS_OK;
}

otis_code voting_run(Voting *voting, const Sample *sample, int32_t fold, RealList cs,
                     const Poll *poll, otis_error *error) {
    voting->effort = (Effort){0};
    TRY(list_rows(voting, sample, fold, error));
    int32_t targets = voting->targets.count;
    int64_t cells = size_product(cs.count * targets, voting->classes);
    Scratch *scratch = voting->scratch;
    TRY(scratch_reserve(scratch + 3, (void *)&voting->for_first, targets, sizeof(bool), error));
    TRY(scratch_reserve(scratch + 4, (void *)&voting->votes, cells, sizeof(int32_t), error));
    TRY(scratch_reserve(scratch + 5, (void *)&voting->twins, sample_size(sample), sizeof(Twins),
                        error));
    memset(voting->votes, 0, cells * sizeof(int32_t));
    for (int32_t first = 0; first < voting->classes; first++)
        for (int32_t second = first + 1; second < voting->classes; second++)
            if (voting->members[first].count > 0 && voting->members[second].count > 0)
                TRY(vote_on_pair(voting, first, second, cs, poll, error));
    return OTIS_OK;
}

int32_t voting_winner(const Voting *voting, int64_t c, int32_t target) {
    const int32_t *votes = votes_of(voting, c, target);
    int32_t best = -1;
    for (int32_t k = 0; k < voting->classes; k++)
        if (voting->members[k].count > 0 && (best < 0 || votes[k] > votes[best]))
            best = k;
    return best;
}

void voting_free(Voting *voting) {
    gram_free(&voting->gram);
    svm_free(&voting->svm);
    for (int k = 0; k < COUNT_OF(voting->scratch); k++)
        scratch_free(voting->scratch + k);
}
