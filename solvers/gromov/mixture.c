#include "solvers/gromov/mixture.h"

void mixture_reset(Mixture *mixture, int64_t room) {
    mixture->count = 0;
    mixture->room = room;
    mixture->vertices.size = 0;
    mixture->entries.size = 0;
}

otis_code mixture_reserve(Mixture *mixture, otis_error *error) {
    int64_t count = mixture->count;
    if (count * (int64_t)sizeof(Vertex) < mixture->vertices.size)
        return OTIS_OK;
    Vertex vertex = {.first = mixture->entries.size / (int64_t)sizeof(Entry), .place = count};
    TRY(buffer_resize(&mixture->entries, (vertex.first + mixture->room) * (int64_t)sizeof(Entry),
                      error));
    TRY(buffer_resize(&mixture->products, (count + 1) * (count + 2) / 2 * (int64_t)sizeof(double),
                      error));
    return buffer_append(&mixture->vertices, &vertex, sizeof vertex, error);
}

void mixture_remove(Mixture *mixture, int32_t k) {
    Vertex removed = *mixture_vertex(mixture, k);
    mixture->count--;
    *mixture_vertex(mixture, k) = *mixture_vertex(mixture, mixture->count);
    *mixture_vertex(mixture, mixture->count) = removed;
}

void mixture_balance(Mixture *mixture, double spread) {
    Vertex *vertex = mixture_vertex(mixture, 0);
    for (int64_t shifts = 0; shifts < 4 * (int64_t)mixture->count; shifts++) {
        int32_t best = 0;
        int32_t worst = 0;
        for (int32_t k = 1; k < mixture->count; k++) {
            best = vertex[k].score < vertex[best].score ? k : best;
            worst = vertex[k].score > vertex[worst].score ? k : worst;
        }
        double slope = vertex[best].score - vertex[worst].score;
        if (slope >= -spread)
            return;
        double curvature = *mixture_product(mixture, best, best) -
                           2 * *mixture_product(mixture, best, worst) +
                           *mixture_product(mixture, worst, worst);
        double step = line_search(slope, curvature, vertex[worst].weight);
        for (int32_t k = 0; k < mixture->count; k++)
            vertex[k].score +=
                step * (*mixture_product(mixture, best, k) - *mixture_product(mixture, worst, k));
        vertex[best].weight += step;
        vertex[worst].weight -= step;
        if (vertex[worst].weight <= 0)
            mixture_remove(mixture, worst);
    }
}

otis_code mixture_sum(Mixture *mixture, double *cells, int64_t stride, Plan *plan,
                      otis_error *error) {
    *plan = mixture_plan(mixture, 0);
    if (mixture->count == 1)
        return OTIS_OK;
    TRY(buffer_resize(&mixture->merged, mixture->entries.size, error));
    *plan = (Plan){0, mixture->merged.data};
    for (int32_t k = 0; k < mixture->count; k++) {
        Plan vertex = mixture_plan(mixture, k);
        for (const Entry *entry = vertex.entries; entry < vertex.entries + vertex.count; entry++)
            cells[entry->row * stride + entry->col] = 0;
    }
    for (int32_t k = 0; k < mixture->count; k++) {
        Plan vertex = mixture_plan(mixture, k);
        for (const Entry *entry = vertex.entries; entry < vertex.entries + vertex.count; entry++) {
            double *cell = cells + entry->row * stride + entry->col;
            double mass = mixture_vertex(mixture, k)->weight * entry->mass;
            plan->entries[plan->count] = *entry;
            plan->count += *cell == 0 && mass > 0;
            *cell += mass;
        }
    }
    for (Entry *entry = plan->entries; entry < plan->entries + plan->count; entry++)
        entry->mass = cells[entry->row * stride + entry->col];
    return OTIS_OK;
}

void mixture_free(Mixture *mixture) {
    buffer_free(&mixture->vertices);
    buffer_free(&mixture->entries);
    buffer_free(&mixture->products);
    buffer_free(&mixture->merged);
}
