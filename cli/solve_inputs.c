#include "cli/solve_inputs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/spread_matrix.h"
#include "core/space.h"

#define OPERAND(role) offsetof(SolveInputs, operands[role])

const Option SOLVE_INPUT_OPTIONS[] = {
    {"cost-matrix", OPTION_TEXT, OPERAND(ROLE_COST),
     .help = "a file of costs, in place of A and B; inf forbids a pair"},
    {"weights-a", OPTION_TEXT, OPERAND(ROLE_WEIGHTS_A), .help = "a file of weights for the rows"},
    {"weights-b", OPTION_TEXT, OPERAND(ROLE_WEIGHTS_B), .help = "the same for the columns"},
    {0},
};

static ChecksumText checksum_of(Matrix matrix) {
    int64_t bytes = matrix.rows * matrix.cols * (int64_t)sizeof(double);
    return checksum_text(hash_bytes((uint64_t)matrix.rows, matrix.values, bytes));
}

/* What a message calls the spaces' files, or the matrix. */
static const char *name_of(const SolveInputs *inputs, int side) {
    return inputs->operands[inputs->operands[ROLE_COST] ? ROLE_COST : ROLE_A + side];
}

static otis_code read_cost(const Team *team, SolveInputs *inputs, otis_error *error) {
    Matrix matrix;
    TRY(spread_matrix_read(team, inputs->operands[ROLE_COST], &inputs->pool, &matrix, error));
    uint64_t hash = matrix.rows;
    TRY(spread_matrix_hash(team, matrix, &hash, error));
    inputs->cost = matrix.values;
    inputs->spaces[0].size = matrix.rows;
    inputs->spaces[1].size = matrix.cols;
    inputs->checksums[ROLE_COST] = checksum_text(hash);
    for (int side = 0; side < 2; side++)
        TRY(error_within(space_check(inputs->spaces + side, error), error, "%s",
                         name_of(inputs, side)));
    return OTIS_OK;
}

static otis_code read_collection(const Team *team, MatrixRole as, int side, SolveInputs *inputs,
                                 otis_error *error) {
    TRY(inputs_read(team, inputs->operands + ROLE_A + side, 1, as, inputs->collections + side,
                    error));
    const Collection *collection = inputs->collections[side].collections;
    REQUIRE(collection->count == 1, error,
            "%s: has %" PRId64 " spaces, and solve takes one; add @k to pick space k, from 0",
            name_of(inputs, side), collection->count);
    inputs->spaces[side] = collection->spaces[0];
    inputs->checksums[ROLE_A + side] = checksum_text(collection_checksum(collection));
    return OTIS_OK;
}

static bool is_a_structure(const Team *team, Matrix matrix) {
    double flawed = matrix.rows != matrix.cols;
    for (int64_t k = 0; k < portion_rows(team_portion(team), matrix.rows).count * matrix.cols; k++)
        flawed += !isfinite(matrix.values[k]);
    team_max(team, &flawed, 1);
    return flawed == 0;
}

/* A matrix with any flaw is left to the reader of collections, which says what that is. */
static otis_code read_own_structure(const Team *team, int side, SolveInputs *inputs,
                                    otis_error *error) {
    bool bare = team->rank == 0 && operand_is_bare(name_of(inputs, side));
    team_broadcast(team, &bare, sizeof bare, 0);
    Matrix matrix;
    if (!bare ||
        spread_matrix_read(team, name_of(inputs, side), &inputs->pool, &matrix, error) != OTIS_OK ||
        !is_a_structure(team, matrix))
        return OTIS_OK;
    /* As collection_checksum goes on, for a collection that has the structure too. */
    uint64_t hash =
        collection_checksum(&(Collection){.count = 1, .offsets = (int64_t[]){0, matrix.rows}});
    hash = hash_bytes(hash, "structure", (int64_t)strlen("structure"));
    TRY(spread_matrix_hash(team, matrix, &hash, error));
    inputs->checksums[ROLE_A + side] = checksum_text(hash);
    inputs->spaces[side] = (otis_space){matrix.rows, .structure = matrix.values};
    inputs->structure_in_portions[side] = true;
    return OTIS_OK;
}

static otis_code read_spaces(const Team *team, MatrixRole as, SolveInputs *inputs,
                             otis_error *error) {
    for (int side = 0; side < 2; side++) {
        if (inputs->spread && as == AS_STRUCTURE)
            TRY(read_own_structure(team, side, inputs, error));
        if (!inputs->structure_in_portions[side])
            TRY(read_collection(team, as, side, inputs, error));
    }
    return OTIS_OK;
}

static otis_code read_weights(SolveInputs *inputs, int side, double **weights, otis_error *error) {
    const char *operand = inputs->operands[ROLE_WEIGHTS_A + side];
    int64_t size = inputs->spaces[side].size;
    const char *items = !inputs->cost ? "points" : side == 0 ? "rows" : "columns";
    Matrix vector;
    TRY(vector_read(operand, &inputs->pool, &vector, error));
    REQUIRE(vector.rows == size, error, "%s: has %" PRId64 " weights, but %s has %" PRId64 " %s",
            operand, vector.rows, name_of(inputs, side), size, items);
    inputs->checksums[ROLE_WEIGHTS_A + side] = checksum_of(vector);
    *weights = vector.values;
    return error_within(space_check(&(otis_space){size, .weights = vector.values}, error), error,
                        "%s", operand);
}

static otis_code share_weights(const Team *team, SolveInputs *inputs, int side, otis_error *error) {
    int64_t size = inputs->spaces[side].size;
    double *weights = NULL;
    otis_code code = team->rank == 0 ? read_weights(inputs, side, &weights, error)
                                     : pool_allocate(&inputs->pool, (void *)&weights, size,
                                                     sizeof *weights, error);
    TRY(team_agree(team, code, error));
    team_broadcast(team, weights, size * (int64_t)sizeof *weights, 0);
    inputs->spaces[side].weights = weights;
    return OTIS_OK;
}

otis_code solve_inputs_read(const Team *team, MatrixRole as, SolveInputs *inputs,
                            otis_error *error) {
    inputs->portion = inputs->spread ? team_portion(team) : (Portion){0, 1};
    TRY(inputs->operands[ROLE_COST] ? read_cost(team, inputs, error)
                                    : read_spaces(team, as, inputs, error));
    for (int side = 0; side < 2; side++)
        if (inputs->operands[ROLE_WEIGHTS_A + side])
            TRY(share_weights(team, inputs, side, error));
    return OTIS_OK;
}

otis_code solve_inputs_task(const SolveInputs *inputs, const otis_settings *settings,
                            otis_extras extras, Task *task, otis_error *error) {
    SpaceList a = {inputs->spaces, 1, name_of(inputs, 0)};
    SpaceList b = {inputs->spaces + 1, 1, name_of(inputs, 1)};
    TRY(task_init_portion(task, a, b, inputs->cost, inputs->portion, settings, extras, error));
    for (int side = 0; side < 2; side++)
        task->structure_in_portions[side] = inputs->structure_in_portions[side];
    return OTIS_OK;
}

void solve_inputs_free(SolveInputs *inputs) {
    for (int side = 0; side < 2; side++) {
        inputs_free(inputs->collections + side);
        inputs->structure_in_portions[side] = false;
    }
    pool_free(&inputs->pool);
}
