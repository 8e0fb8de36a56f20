/* Where the journals of a folder keep each unit of work. An index is a buffer of Kept. */
#pragma once

#include "io/checkpoint_folder.h"
#include "io/journal.h"

typedef struct {
    JournalPlace place;
    JournalName journal;
} Kept;

/* Sorts an index, and leaves each unit only its furthest record. */
void journal_index_tidy(Buffer *index);

/* In a tidy index. NULL if the unit is not there. */
const Kept *journal_index_find(const Buffer *index, uint64_t stage, int64_t unit);

/* Adds the records of one journal, and tidies. */
otis_code journal_index_read(const char *folder, JournalName name, Buffer *index,
                             otis_error *error);
