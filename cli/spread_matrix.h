/* A matrix of which each rank holds its portion of the rows. The functions are collective. */
#pragma once

#include "framework/team.h"
#include "io/matrix.h"

/* Each rank reads its own rows. Text is read by rank 0, which deals it out. */
otis_code spread_matrix_read(const Team *team, const char *operand, Pool *pool, Matrix *matrix,
                             otis_error *error);

/* Replaces `hash`, which is the seed, by what hash_bytes gives for the whole matrix. */
otis_code spread_matrix_hash(const Team *team, Matrix matrix, uint64_t *hash, otis_error *error);
