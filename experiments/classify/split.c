#include "experiments/classify/split.h"

#include "core/sort.h"

/* Unsigned keys in the order of the signed numbers. */
static const uint64_t SIGN = 1ULL << 63;

otis_code classes_number(const int64_t *given, int32_t spaces, Pool *pool, Classes *classes,
                         otis_error *error) {
    *classes = (Classes){.spaces = spaces};
    uint64_t *keys;
    ALLOCATE(pool, keys, spaces, error);
    ALLOCATE(pool, classes->of, spaces, error);
    ALLOCATE(pool, classes->numbers, spaces, error);
    for (int32_t i = 0; i < spaces; i++)
        keys[i] = (uint64_t)given[i] ^ SIGN;
    sort_keys(keys, spaces);
    for (int32_t i = 0; i < spaces; i++)
        if (i == 0 || keys[i] != keys[i - 1])
            classes->numbers[classes->count++] = (int64_t)(keys[i] ^ SIGN);
    for (int32_t i = 0; i < spaces; i++)
        while (classes->numbers[classes->of[i]] != given[i])
            classes->of[i]++;
    return OTIS_OK;
}

/* Keeps the order within each class. `keys` is scratch. */
static void sort_by_class(const Classes *classes, int32_t *list, int32_t count, uint64_t *keys) {
    for (int32_t k = 0; k < count; k++)
        keys[k] = (uint64_t)classes->of[list[k]] << 32 | (uint32_t)k;
    sort_keys(keys, count);
    for (int32_t k = 0; k < count; k++)
        keys[k] = (uint64_t)list[(uint32_t)keys[k]];
    for (int32_t k = 0; k < count; k++)
        list[k] = (int32_t)keys[k];
}

/* Tests spaces at even steps through `order`, from a random start, and deals out the others. */
static void deal(const int32_t *order, int32_t spaces, int32_t test_count, int32_t folds,
                 Random *random, int32_t *fold_of) {
    int64_t start = random_below(random, spaces);
    int32_t dealt = 0;
    for (int64_t k = 0; k < spaces; k++) {
        bool tested = (start + k * test_count) % spaces + test_count >= spaces;
        fold_of[order[k]] = tested ? TEST_FOLD : dealt++ % folds;
    }
}

otis_code split_draw(const Classes *classes, int32_t test_count, int32_t folds, Random random,
                     Pool *pool, Split *split, otis_error *error) {
    int32_t spaces = classes->spaces;
    SCOPED(pool_free) Pool scratch = {0};
    int32_t *order;
    uint64_t *keys;
    *split = (Split){0};
    ALLOCATE(&scratch, order, spaces, error);
    ALLOCATE(&scratch, keys, spaces, error);
    ALLOCATE(pool, split->fold_of, spaces, error);
    ALLOCATE(pool, split->training, spaces - test_count, error);
    ALLOCATE(pool, split->test, test_count, error);
    random_permutation(&random, order, spaces);
    sort_by_class(classes, order, spaces, keys);
    deal(order, spaces, test_count, folds, &random, split->fold_of);
    for (int32_t i = 0; i < spaces; i++) {
        if (split->fold_of[i] == TEST_FOLD)
            split->test[split->test_count++] = i;
        else
            split->training[split->training_count++] = i;
    }
    sort_by_class(classes, split->training, split->training_count, keys);
    return OTIS_OK;
}
