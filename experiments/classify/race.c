#include "experiments/classify/race.h"

#include <string.h>

static bool is_better(Choice x, Choice y) {
    if (x.errors != y.errors)
        return x.errors < y.errors;
    if (x.layer != y.layer)
        return x.layer < y.layer;
    return x.gamma != y.gamma ? x.gamma < y.gamma : x.c_or_k < y.c_or_k;
}

void choice_keep_better(Choice *best, Choice other) {
    if (is_better(other, *best))
        *best = other;
}

typedef struct {
    Effort effort;
    int32_t errors[]; /* by C */
} Standings;

/* The values of C that may still win. */
typedef struct {
    int64_t count;
    int32_t *places;
    double *cs;
} Field;

static Choice choice_of(const Race *race, const Standings *standings, int32_t c) {
    return (Choice){standings->errors[c], race->kernel.layer, race->kernel.gamma, c};
}

/* Errors only grow, so one that is behind stays behind. */
static void list_field(const Race *race, const Standings *standings, Field *field) {
    field->count = 0;
    for (int32_t c = 0; c < race->cs.count; c++) {
        if (!is_better(choice_of(race, standings, c), race->best))
            continue;
        field->places[field->count] = c;
        field->cs[field->count++] = race->cs.values[c];
    }
}

static otis_code run_fold(const Race *race, int32_t fold, const Field *field, Voting *voting,
                          const Poll *poll, Standings *standings, otis_error *error) {
    TRY(voting_run(voting, &race->sample, fold, (RealList){field->count, field->cs}, poll, error));
    effort_add(&standings->effort, voting->effort);
    for (int64_t k = 0; k < field->count; k++)
        for (int32_t t = 0; t < voting->targets.count; t++)
            standings->errors[field->places[k]] +=
                voting_winner(voting, k, t) != sample_class(&race->sample, voting->targets.rows[t]);
    return OTIS_OK;
}

otis_code race_run(const Race *race, Voting *voting, const Poll *poll, Buffer *notes, Score *score,
                   otis_error *error) {
    int64_t size = (int64_t)sizeof(Standings) + race->cs.count * (int64_t)sizeof(int32_t);
    SCOPED(pool_free) Pool pool = {0};
    Standings *standings;
    Field field;
    TRY(pool_allocate(&pool, (void *)&standings, size, 1, error));
    ALLOCATE(&pool, field.places, race->cs.count, error);
    ALLOCATE(&pool, field.cs, race->cs.count, error);
    if (notes->size > 0)
        memcpy(standings, (const char *)notes->data + notes->size - size, size);

    list_field(race, standings, &field);
    if (field.count > 0)
        TRY(gram_fill(&voting->gram, &race->sample, race->gamma, race->scale, error));
    for (int64_t fold = notes->size / size; fold < race->folds && field.count > 0; fold++) {
        TRY(run_fold(race, (int32_t)fold, &field, voting, poll, standings, error));
        TRY(buffer_append(notes, standings, size, error));
        list_field(race, standings, &field);
    }
    *score = (Score){standings->effort, race->best};
    for (int64_t k = 0; k < field.count; k++)
        choice_keep_better(&score->best, choice_of(race, standings, field.places[k]));
    return OTIS_OK;
}
