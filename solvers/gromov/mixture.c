#include "solvers/gromov/mixture.h"

void mixture_reset(Mixture *mixture, int64_t room) {
    mixture->count = 0;
    mixture->room = room;
    mixture->vertices.size = 0;
}

otis_code mixture_reserve(Mixture *mixture, otis_error *error) {
    int64_t count = mixture->count;
    if (count * (int64_t)sizeof(Vertex) < mixture->vertices.size)
        return OTIS_OK;
    TRY(buffer_resize(&mixture->entries, (count + 1) * mixture->room * (int64_t)sizeof(Entry),
                      error));
    return buffer_append(&mixture->vertices, &(Vertex){.first = count * mixture->room},
                         sizeof(Vertex), error);
}

void mixture_remove(Mixture *mixture, int32_t k) {
    Vertex removed = *mixture_vertex(mixture, k);
    mixture->count--;
    *mixture_vertex(mixture, k) = *mixture_vertex(mixture, mixture->count);
    *mixture_vertex(mixture, mixture->count) = removed;
}

otis_code mixture_sum(Mixture *mixture, Plan *plan, otis_error *error) {
    *plan = mixture_plan(mixture, 0);
    if (mixture->count == 1)
        return OTIS_OK;
    TRY(buffer_resize(&mixture->merged, mixture->entries.size, error));
    Plan all = {0, mixture->merged.data};
    for (int32_t k = 0; k < mixture->count; k++) {
        Plan vertex = mixture_plan(mixture, k);
        for (int64_t e = 0; e < vertex.count; e++) {
            all.entries[all.count] = vertex.entries[e];
            all.entries[all.count++].mass *= mixture_vertex(mixture, k)->weight;
        }
    }
    plan_sort(all);
    Entry *last = all.entries;
    for (Entry *entry = last + 1; entry < all.entries + all.count; entry++) {
        if (entry->row == last->row && entry->col == last->col)
            last->mass += entry->mass;
        else
            *++last = *entry;
    }
    *plan = (Plan){last + 1 - all.entries, all.entries};
    return OTIS_OK;
}

void mixture_free(Mixture *mixture) {
    buffer_free(&mixture->vertices);
    buffer_free(&mixture->entries);
    buffer_free(&mixture->merged);
}
