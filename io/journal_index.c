#include "io/journal_index.h"

#include <stdlib.h>

static int compare_keys(const void *left, const void *right) {
    const JournalPlace *x = left;
    const JournalPlace *y = right;
    if (x->stage != y->stage)
        return x->stage < y->stage ? -1 : 1;
    return (x->unit > y->unit) - (x->unit < y->unit);
}

static int compare_furthest_first(const void *left, const void *right) {
    const JournalPlace *x = left;
    const JournalPlace *y = right;
    int keys = compare_keys(x, y);
    if (keys || x->unfinished != y->unfinished)
        return keys ? keys : (int)(x->unfinished - y->unfinished);
    return (x->size < y->size) - (x->size > y->size);
}

void journal_index_tidy(Buffer *index) {
    Kept *items = index->data;
    int64_t count = index->size / (int64_t)sizeof *items;
    if (count == 0)
        return;
    qsort(items, count, sizeof *items, compare_furthest_first);
    int64_t last = 0;
    for (int64_t k = 1; k < count; k++)
        if (compare_keys(items + last, items + k) != 0)
            items[++last] = items[k];
    index->size = (last + 1) * (int64_t)sizeof *items;
}

const Kept *journal_index_find(const Buffer *index, uint64_t stage, int64_t unit) {
    if (index->size == 0)
        return NULL;
    return bsearch(&(JournalPlace){.stage = stage, unit}, index->data, index->size / sizeof(Kept),
                   sizeof(Kept), compare_keys);
}

otis_code journal_index_read(const char *folder, JournalName name, Buffer *index,
                             otis_error *error) {
    SCOPED(buffer_free) Buffer places = {0};
    TRY(journal_list(checkpoint_journal_path(folder, name).text, &places, error));
    for (int64_t k = 0; k < places.size / (int64_t)sizeof(JournalPlace); k++)
        TRY(buffer_append(index, &(Kept){((const JournalPlace *)places.data)[k], name},
                          sizeof(Kept), error));
    journal_index_tidy(index);
    return OTIS_OK;
}
