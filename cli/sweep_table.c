#include "cli/sweep_table.h"

#include <inttypes.h>
#include <string.h>

#include "core/text.h"
#include "io/csv_write.h"
#include "io/descriptor.h"

const char *const STATUS_NAMES[] = {[STEP_DONE] = "done",
                                    [STEP_NOT_CONVERGED] = "not converged",
                                    [STEP_PENDING] = "pending",
                                    [STEP_FAILED] = "failed"};

/* A name that the cell already has gets a number: value, value_2. */
static otis_code add_headline(const Cell *cell, const char *name, double value, Pool *pool,
                              Buffer *headlines, otis_error *error) {
    char *unique;
    char *text;
    TRY(text_format(pool, &unique, error, "%s", name));
    for (int k = 2;
         variable_find(headlines->data, headlines->size / (int64_t)sizeof(Variable), unique) ||
         variable_find(cell->grid.variables, cell->grid.count, unique);
         k++)
        TRY(text_format(pool, &unique, error, "%s_%d", name, k));
    TRY(text_format(pool, &text, error, "%.15g", value));
    return buffer_append(headlines, &(Variable){unique, text}, sizeof(Variable), error);
}

otis_code cell_outcome(const Cell *cell, Pool *pool, Outcome *outcome, otis_error *error) {
    SCOPED(buffer_free) Buffer headlines = {0};
    *outcome = (Outcome){0};
    for (int k = 0; k < cell->step_count && outcome->status < STEP_PENDING; k++) {
        const Step *step = cell->steps + k;
        SCOPED(pool_free) Pool scratch = {0};
        Record record;
        TRY(record_read(&step->files, false, &scratch, &record, error));
        outcome->status = MAX(outcome->status, record.status);
        outcome->seconds += record.seconds;
        if (record.status == STEP_FAILED)
            TRY(text_format(pool, (char **)&outcome->message, error, "%s: %s", step->command->name,
                            record.message));
        if (record.status < STEP_PENDING && step->files.result)
            outcome->result = basename(step->files.result);
        for (int64_t h = 0; h < record.headlines.count; h++)
            TRY(add_headline(cell, record.headlines.names[h], record.headlines.values[h], pool,
                             &headlines, error));
    }
    outcome->headline_count = headlines.size / (int64_t)sizeof(Variable);
    ALLOCATE(pool, outcome->headlines, outcome->headline_count, error);
    if (headlines.size > 0)
        memcpy(outcome->headlines, headlines.data, headlines.size);
    return OTIS_OK;
}

/* Columns are Variables whose value is their name, so that the header is a row like any other. */
typedef struct {
    Buffer variables;
    Buffer headlines;
    Buffer text;
    Pool pool;
} SweepTable;

static void table_free(SweepTable *table) {
    buffer_free(&table->variables);
    buffer_free(&table->headlines);
    buffer_free(&table->text);
    pool_free(&table->pool);
}

static int64_t column_count(const Buffer *columns) {
    return columns->size / (int64_t)sizeof(Variable);
}

static otis_code add_columns(Buffer *columns, const Variable *found, int64_t count,
                             otis_error *error) {
    for (int64_t k = 0; k < count; k++)
        if (!variable_find(columns->data, column_count(columns), found[k].name))
            TRY(buffer_append(columns, &(Variable){found[k].name, found[k].name}, sizeof(Variable),
                              error));
    return OTIS_OK;
}

static otis_code add_fields(Buffer *text, const Buffer *columns, const Variable *values,
                            int64_t count, otis_error *error) {
    for (int64_t k = 0; k < column_count(columns); k++) {
        const Variable *found =
            variable_find(values, count, ((const Variable *)columns->data)[k].name);
        TRY(csv_add_field(text, found ? found->value : NULL, error));
    }
    return OTIS_OK;
}

static otis_code add_row(SweepTable *table, const char *number, const GridCell *cell,
                         const char *status, const char *seconds, const Outcome *outcome,
                         otis_error *error) {
    Buffer *text = &table->text;
    TRY(csv_add_field(text, number, error));
    TRY(add_fields(text, &table->variables, cell->variables, cell->count, error));
    TRY(csv_add_field(text, status, error));
    TRY(csv_add_field(text, seconds, error));
    TRY(add_fields(text, &table->headlines, outcome->headlines, outcome->headline_count, error));
    TRY(csv_add_field(text, outcome->result, error));
    TRY(csv_add_field(text, outcome->message, error));
    csv_end_row(text);
    return OTIS_OK;
}

static otis_code add_header(SweepTable *table, otis_error *error) {
    GridCell variables = {table->variables.data, .count = column_count(&table->variables)};
    Outcome names = {.result = "result",
                     .message = "message",
                     .headlines = table->headlines.data,
                     .headline_count = column_count(&table->headlines)};
    return add_row(table, "cell", &variables, "status", "seconds", &names, error);
}

/* Shards take turns from the first record to the file, so the last one has seen all the others. */
otis_code sweep_table_write(const Sweep *sweep, int64_t *counts, otis_error *error) {
    SCOPED(descriptor_close) int lock = -1;
    TRY(records_lock(sweep->folder, "table", true, &lock, error));
    SCOPED(table_free) SweepTable table = {0};
    Outcome *outcomes;
    ALLOCATE(&table.pool, outcomes, sweep->count, error);
    for (int64_t k = 0; k < sweep->count; k++) {
        const Cell *cell = sweep->cells + k;
        TRY(cell_outcome(cell, &table.pool, outcomes + k, error));
        counts[outcomes[k].status]++;
        TRY(add_columns(&table.variables, cell->grid.variables, cell->grid.count, error));
        TRY(add_columns(&table.headlines, outcomes[k].headlines, outcomes[k].headline_count,
                        error));
    }
    TRY(add_header(&table, error));
    for (int64_t k = 0; k < sweep->count; k++) {
        char number[24] = "";
        char seconds[32] = "";
        text_append(number, sizeof number, "%" PRId64, k);
        if (outcomes[k].status != STEP_PENDING)
            text_append(seconds, sizeof seconds, "%.3f", outcomes[k].seconds);
        TRY(add_row(&table, number, &sweep->cells[k].grid, STATUS_NAMES[outcomes[k].status],
                    seconds, outcomes + k, error));
    }
    /* OTIS_FAILED would say that a cell failed. */
    return csv_save(&table.text, sweep->table, error) == OTIS_OK ? OTIS_OK : OTIS_BAD_INPUT;
}
