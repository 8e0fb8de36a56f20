#include "cli/inputs.h"

static otis_code allocate(Inputs *inputs, int count, otis_error *error) {
    ALLOCATE(&inputs->pool, inputs->collections, count, error);
    ALLOCATE(&inputs->pool, inputs->blocks, count, error);
    ALLOCATE(&inputs->pool, inputs->paths, count, error);
    inputs->count = count;
    return OTIS_OK;
}

static otis_code read_here(Inputs *inputs, int k, Buffer *packed, otis_error *error) {
    TRY(operand_read(inputs->operands[k], inputs->as, inputs->collections + k, error));
    TRY(operand_absolute(inputs->operands[k], &inputs->pool, inputs->paths + k, error));
    return packed ? collection_pack(inputs->collections + k, packed, error) : OTIS_OK;
}

static otis_code read_and_share(const Team *team, Inputs *inputs, int k, otis_error *error) {
    if (team->size == 1)
        return read_here(inputs, k, NULL, error);
    SCOPED(buffer_free) Buffer packed = {0};
    TRY(team_agree(team, team->rank == 0 ? read_here(inputs, k, &packed, error) : OTIS_OK, error));
    collection_free(inputs->collections + k);
    NodeBlock *block = inputs->blocks + k;
    TRY(team_share_block(team, &packed, block, error));
    Buffer shared = {block->bytes, block->size, block->size};
    return team_agree(team, collection_unpack(&shared, inputs->collections + k, error), error);
}

otis_code inputs_read(const Team *team, const char *const *operands, int count, MatrixRole as,
                      Inputs *inputs, otis_error *error) {
    inputs->operands = operands;
    inputs->as = as;
    TRY(team_agree(team, allocate(inputs, count, error), error));
    for (int k = 0; k < count; k++)
        TRY(read_and_share(team, inputs, k, error));
    return OTIS_OK;
}

SpaceList inputs_list(const Inputs *inputs, int k) {
    if (k >= inputs->count)
        return (SpaceList){0};
    const Collection *collection = inputs->collections + k;
    return (SpaceList){collection->spaces, collection->count, inputs->operands[k]};
}

void inputs_free(Inputs *inputs) {
    for (int k = 0; k < inputs->count; k++) {
        collection_free(inputs->collections + k);
        node_block_free(inputs->blocks + k);
    }
    pool_free(&inputs->pool);
    *inputs = (Inputs){0};
}
