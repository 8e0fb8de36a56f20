/* The adapter for libyaml: a file as a tree of text. Nothing is typed here, so "1e-3" and "no" mean
 * what the reader of that place makes of them. */
#pragma once

#include "core/memory.h"

/* The count of nodes takes an alias as all that it stands for, and long text as a node for every
 * YAML_NODE_BYTES. */
enum { YAML_MOST_BYTES = 1 << 20, YAML_MOST_NODES = 100000, YAML_MOST_DEPTH = 20 };
enum { YAML_NODE_BYTES = 64 };

/* NODE_NULL is an empty value, ~ or null, without quotes. */
typedef enum { NODE_NULL, NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

typedef struct YamlNode YamlNode;

struct YamlNode {
    NodeKind kind;
    int line;        /* from 1; in a map, that of the key */
    const char *key; /* of an item of a map */
    const char *text;
    int64_t count;
    const YamlNode *items; /* a map's own keys come first, and then those merged by << */
};

/* Reads the bytes of a file, which may be a pipe. The message names the file. */
otis_code yaml_load(const char *path, Buffer *bytes, otis_error *error);

/* Refuses duplicate keys, tags and a second document. A message starts with the line. */
otis_code yaml_to_tree(const Buffer *bytes, Pool *pool, YamlNode *root, otis_error *error);

/* NULL if the map has no such key. */
const YamlNode *yaml_find(const YamlNode *map, const char *key);

/* The items of a list; any other node is a list of itself. */
static inline YamlNode yaml_as_list(const YamlNode *node) {
    return node->kind == NODE_LIST ? *node
                                   : (YamlNode){NODE_LIST, node->line, .count = 1, .items = node};
}

/* Like REQUIRE, with the line before the message. */
#define REQUIRE_AT(condition, line, error, ...)                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            error_write(error, __VA_ARGS__);                                                       \
            error_within(OTIS_BAD_INPUT, error, "line %d", line);                                  \
            return OTIS_BAD_INPUT;                                                                 \
        }                                                                                          \
    } while (0)
