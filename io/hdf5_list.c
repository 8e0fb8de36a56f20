/* Finding out what an HDF5 file holds. */
#include "io/hdf5_private.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/text.h"

/* Where damage hides the answer it is yes, so that the read fails instead of being left out. */
bool hdf5_has(Hdf5File *file, const char *name) {
    if (!is_dataset_name(name)) {
        AttributePlace place = hdf5_attribute_place(name);
        return H5Aexists_by_name(file->id, place.owner, place.name, H5P_DEFAULT) != 0;
    }
    /* H5Lexists fails if a group on the way is missing. */
    const char *end = name;
    do {
        end = strchrnul(end + 1, '/');
        char start[PATH_MAX];
        snprintf(start, sizeof start, "%.*s", (int)(end - name), name);
        if (H5Lexists(file->id, start, H5P_DEFAULT) == 0)
            return false;
    } while (*end);
    return true;
}

typedef struct {
    Buffer *names; /* of char * */
    Pool *pool;
    const char *group; /* whose attributes are being listed; NULL for the root */
    otis_code code;
    otis_error *error;
} Listing;

static herr_t add_name(Listing *listing, const char *owner, const char *name) {
    char *copy;
    listing->code = text_format(listing->pool, &copy, listing->error, "%s%s%s", owner ? owner : "",
                                owner ? "/" : "", name);
    if (listing->code == OTIS_OK)
        listing->code = buffer_append(listing->names, (void *)&copy, sizeof copy, listing->error);
    return listing->code == OTIS_OK ? 0 : -1;
}

static herr_t visit_attribute(hid_t root, const char *name, const H5A_info_t *info, void *listing) {
    (void)root;
    (void)info;
    return add_name(listing, ((Listing *)listing)->group, name);
}

static herr_t list_attributes(hid_t object, const char *group, Listing *listing) {
    listing->group = group;
    return H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_attribute, listing);
}

static herr_t visit_group(hid_t root, const char *name, const H5L_info_t *info, void *listing) {
    (void)info;
    SCOPED_ID object = H5Oopen(root, name, H5P_DEFAULT);
    return H5Iget_type(object) == H5I_GROUP ? list_attributes(object, name, listing) : 0;
}

static herr_t visit_dataset(hid_t root, const char *name, const H5L_info_t *info, void *listing) {
    (void)info;
    SCOPED_ID object = H5Oopen(root, name, H5P_DEFAULT);
    return H5Iget_type(object) == H5I_DATASET ? add_name(listing, "", name) : 0;
}

otis_code hdf5_list(Hdf5File *file, Pool *pool, char ***names, int64_t *count, otis_error *error) {
    SCOPED(buffer_free) Buffer found = {0};
    Listing listing = {.names = &found, .pool = pool, .error = error};
    bool listed = list_attributes(file->id, NULL, &listing) >= 0 &&
                  H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, visit_group, &listing) >= 0 &&
                  H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, visit_dataset, &listing) >= 0;
    TRY(listing.code);
    REQUIRE(listed, error, "%s: cannot be read: %s", file->path, hdf5_cause().text);
    *count = found.size / (int64_t)sizeof **names;
    ALLOCATE(pool, *names, *count, error);
    if (found.size > 0)
        memcpy((void *)*names, found.data, found.size);
    return OTIS_OK;
}
