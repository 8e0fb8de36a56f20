/* Graphs in the format of the TU Dortmund collection: a folder of text files NAME_A.txt,
 * NAME_graph_indicator.txt and so on. docs/files.md lists them. */
#pragma once

#include "core/collection.h"

/* The result is finished; graph k, counted from 0, is named NAME@k. Its edges are sorted, so they
 * do not depend on how the file lists them. */
otis_code tu_read(const char *folder, Collection *collection, otis_error *error);

/* Refuses a file that is part of a TU folder, with a hint to name the folder. */
otis_code tu_refuse_member(const char *path, otis_error *error);

/* Whether tu_read may read a file of this name. */
bool tu_reads_name(const char *file);
