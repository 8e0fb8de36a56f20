#include "cli/save_collection.h"

#include <inttypes.h>

#include "core/hash.h"
#include "core/text.h"
#include "io/collection_file.h"

otis_code save_collection(const Invocation *invocation, Hdf5File *file,
                          const Collection *collection, double seconds, otis_error *error) {
    TRY(command_record(invocation, file, COLLECTION_FORMAT, seconds, error));
    TRY(hdf5_write_text(file, "checksum", checksum_text(collection_checksum(collection)).text,
                        error));
    TRY(collection_file_write(file, collection, error));
    TRY(hdf5_commit(file, error));
    int64_t points = collection->offsets[collection->count];
    command_say(invocation, "wrote %s: %" PRId64 " space%s, %" PRId64 " point%s\n",
                invocation->output, collection->count, plural(collection->count), points,
                plural(points));
    return OTIS_OK;
}
