/* What the files of the HDF5 adapter share. Nothing else includes this, or HDF5. */
#pragma once

#include <hdf5.h>

#include "io/hdf5.h"
#include "io/output.h"

struct Hdf5File {
    hid_t id;
    char *path;
    Output output; /* of a file that is being written */
    Pool pool;     /* owns this struct too */
};

/* Closes any kind of identifier, and accepts an invalid one. */
void hdf5_release(const hid_t *id);

/* Declares an identifier that is closed when it leaves its scope. */
#define SCOPED_ID SCOPED(hdf5_release) hid_t

static inline bool is_dataset_name(const char *name) {
    return name[0] == '/';
}

/* An attribute's name, split into the path of the object that has it and its own name. */
typedef struct {
    char owner[256];
    const char *name;
} AttributePlace;

AttributePlace hdf5_attribute_place(const char *name);

/* What goes before `name` in a message. */
static inline const char *kind_prefix(const char *name) {
    return is_dataset_name(name) ? "" : "attribute ";
}

/* The type in memory; for text, strings of variable length. The caller releases it. */
hid_t hdf5_memory_type(Hdf5Type type);

/* The root cause of the HDF5 call that has just failed; any other call forgets it. */
typedef struct {
    char text[128];
} Hdf5Cause;

Hdf5Cause hdf5_cause(void);
