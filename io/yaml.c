#include "io/yaml.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/text.h"

otis_code yaml_load(const char *path, Buffer *bytes, otis_error *error) {
    TRY(buffer_resize(bytes, YAML_MOST_BYTES + 1, error));
    FILE *file = fopen(path, "rb");
    REQUIRE(file, error, "%s: %s", path, strerror(errno));
    bytes->size = (int64_t)fread(bytes->data, 1, YAML_MOST_BYTES + 1, file);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    REQUIRE(cause == 0, error, "%s: %s", path, strerror(cause));
    REQUIRE(bytes->size <= YAML_MOST_BYTES, error, "%s: is over the limit of %d bytes", path,
            YAML_MOST_BYTES);
    return OTIS_OK;
}

const YamlNode *yaml_find(const YamlNode *map, const char *key) {
    for (int64_t k = 0; map->kind == NODE_MAP && k < map->count; k++)
        if (strcmp(map->items[k].key, key) == 0)
            return map->items + k;
    return NULL;
}

#ifndef HAVE_YAML

otis_code yaml_to_tree(const Buffer *bytes, Pool *pool, YamlNode *root, otis_error *error) {
    (void)bytes, (void)pool, (void)root;
    return ERROR(error, OTIS_BAD_INPUT, "cannot be read: this otis was built without libyaml");
}

#else

#include <yaml.h>

/* The search for a duplicate key or an anchor is linear. */
enum { MOST_KEYS = 1000, MOST_ANCHORS = 1000 };

typedef struct {
    char *name;
    YamlNode node;
    int64_t nodes; /* in it */
} Anchor;

typedef struct {
    const Buffer *bytes;
    Pool *pool;
    yaml_parser_t parser;
    yaml_event_t event;
    Buffer anchors;
    int64_t nodes;
} Reader;

static void reader_free(Reader *reader) {
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    buffer_free(&reader->anchors);
}

static int line_at(const Buffer *bytes, int64_t offset) {
    int line = 1;
    for (int64_t at = 0; at < MIN(offset, bytes->size); at++)
        line += ((const char *)bytes->data)[at] == '\n';
    return line;
}

typedef struct {
    char text[48];
} Excerpt;

static Excerpt start_of_line(const Buffer *bytes, int wanted) {
    const char *text = bytes->data;
    Excerpt excerpt = {""};
    int64_t at = 0;
    for (int line = 1; line < wanted && at < bytes->size; at++)
        line += text[at] == '\n';
    memcpy(excerpt.text, text + at, MIN(bytes->size - at, COUNT_OF(excerpt.text) - 1));
    excerpt.text[strcspn(excerpt.text, "\r\n")] = '\0';
    return excerpt;
}

/* Text copied from a web page has them, and YAML takes them for letters. */
static otis_code refuse_hard_spaces(const Buffer *bytes, otis_error *error) {
    const char *text = bytes->data;
    for (int64_t at = 0; at + 1 < bytes->size; at++)
        REQUIRE_AT(memcmp(text + at, "\xc2\xa0", 2) != 0 ||
                       (at > 0 && !strchr(":-,\n", text[at - 1])),
                   line_at(bytes, at), error, "has a no-break space; type a plain one");
    return OTIS_OK;
}

static otis_code refuse_syntax(const Reader *reader, otis_error *error) {
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_MEMORY_ERROR)
        return ERROR(error, OTIS_FAILED, "out of memory");
    REQUIRE_AT(parser->error != YAML_READER_ERROR,
               line_at(reader->bytes, (int64_t)parser->problem_offset), error,
               "%s; save the file as UTF-8 text", parser->problem);
    int line = (int)parser->problem_mark.line + 1;
    int start = (int)parser->context_mark.line + 1;
    error_write(error, "line %d: %s", line, parser->problem);
    if (parser->context && start != line)
        text_append(error->message, sizeof error->message, ", %s from line %d", parser->context,
                    start);
    if (strstr(parser->problem, "mapping values are not allowed"))
        text_append(error->message, sizeof error->message,
                    "; keys line up, as a step's options do under its command, and a value with ': "
                    "' needs quotes");
    Excerpt excerpt = start_of_line(reader->bytes, line);
    if (strchr(excerpt.text, '\t'))
        text_append(error->message, sizeof error->message, "; indent with spaces, not tabs");
    else if (*excerpt.text)
        text_append(error->message, sizeof error->message, "; the line starts '%s'", excerpt.text);
    return OTIS_BAD_INPUT;
}

static otis_code advance(Reader *reader, otis_error *error) {
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) ? OTIS_OK
                                                              : refuse_syntax(reader, error);
}

static int current_line(const Reader *reader) {
    return (int)reader->event.start_mark.line + 1;
}

static otis_code count_nodes(Reader *reader, int64_t nodes, otis_error *error) {
    reader->nodes += nodes;
    REQUIRE_AT(reader->nodes <= YAML_MOST_NODES, current_line(reader), error,
               "with its aliases spelled out, the file is over the limit of %d values",
               YAML_MOST_NODES);
    return OTIS_OK;
}

static otis_code read_alias(Reader *reader, YamlNode *node, otis_error *error) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    const Anchor *anchors = reader->anchors.data;
    int64_t k = reader->anchors.size / (int64_t)sizeof *anchors - 1;
    while (k >= 0 && strcmp(anchors[k].name, name) != 0)
        k--;
    REQUIRE_AT(k >= 0, current_line(reader), error, "*%s has no complete &%s before it", name,
               name);
    *node = anchors[k].node;
    return count_nodes(reader, anchors[k].nodes, error);
}

static otis_code read_scalar(Reader *reader, YamlNode *node, otis_error *error) {
    const char *text = (const char *)reader->event.data.scalar.value;
    REQUIRE_AT(strlen(text) == reader->event.data.scalar.length, node->line, error,
               "a value holds a NUL character");
    TRY(count_nodes(reader, (int64_t)strlen(text) / YAML_NODE_BYTES, error));
    bool is_null = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!*text || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0);
    node->kind = is_null ? NODE_NULL : NODE_TEXT;
    return is_null ? OTIS_OK : text_format(reader->pool, (char **)&node->text, error, "%s", text);
}

/* While a node is read, its items are those of a buffer. */
static otis_code add_item(YamlNode *node, Buffer *items, const YamlNode *item, otis_error *error) {
    REQUIRE_AT(node->kind == NODE_LIST || node->count < MOST_KEYS, item->line, error,
               "a map is over the limit of %d keys", MOST_KEYS);
    TRY(buffer_append(items, item, sizeof *item, error));
    node->items = items->data;
    node->count++;
    return OTIS_OK;
}

static otis_code merge(YamlNode *map, Buffer *items, const YamlNode *merged, otis_error *error) {
    YamlNode sources = yaml_as_list(merged);
    for (int64_t k = 0; k < sources.count; k++) {
        const YamlNode *source = sources.items + k;
        REQUIRE_AT(source->kind == NODE_MAP, merged->line, error, "<< takes maps, as in <<: *name");
        for (int64_t item = 0; item < source->count; item++)
            if (!yaml_find(map, source->items[item].key))
                TRY(add_item(map, items, source->items + item, error));
    }
    return OTIS_OK;
}

static otis_code read_node(Reader *reader, int depth, YamlNode *node, otis_error *error);

/* `*item` comes as the key, and leaves as the value. */
static otis_code read_value(Reader *reader, int depth, YamlNode *item, otis_error *error) {
    YamlNode key = *item;
    REQUIRE_AT(key.kind == NODE_TEXT, key.line, error, "a key must be a name");
    TRY(advance(reader, error));
    TRY(read_node(reader, depth, item, error));
    item->key = key.text;
    item->line = key.line;
    return OTIS_OK;
}

static otis_code read_items(Reader *reader, int depth, YamlNode *node, otis_error *error) {
    SCOPED(buffer_free) Buffer items = {0};
    YamlNode merged = {0};
    TRY(advance(reader, error));
    while (reader->event.type != YAML_SEQUENCE_END_EVENT &&
           reader->event.type != YAML_MAPPING_END_EVENT) {
        YamlNode item;
        TRY(read_node(reader, depth, &item, error));
        if (node->kind == NODE_MAP)
            TRY(read_value(reader, depth, &item, error));
        bool merges = item.key && strcmp(item.key, "<<") == 0;
        const YamlNode *twin = merges ? &merged : item.key ? yaml_find(node, item.key) : NULL;
        REQUIRE_AT(!twin || !twin->key, item.line, error, "'%s' is given twice, first on line %d",
                   item.key, twin->line);
        if (merges)
            merged = item;
        else
            TRY(add_item(node, &items, &item, error));
        TRY(advance(reader, error));
    }
    if (merged.key)
        TRY(merge(node, &items, &merged, error));
    YamlNode *kept;
    ALLOCATE(reader->pool, kept, node->count, error);
    if (items.size > 0)
        memcpy(kept, items.data, items.size);
    node->items = kept;
    return OTIS_OK;
}

/* From the current event, which starts a node, to the node's last. */
static otis_code read_node(Reader *reader, int depth, YamlNode *node, otis_error *error) {
    const yaml_event_t *event = &reader->event;
    *node = (YamlNode){.line = current_line(reader)};
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, node, error);
    REQUIRE_AT(depth < YAML_MOST_DEPTH, node->line, error,
               "the nesting is over the limit of %d levels", YAML_MOST_DEPTH);
    /* The three kinds of event begin alike in their union, with the anchor and the tag. */
    REQUIRE_AT(!event->data.scalar.tag, node->line, error,
               "tags are not read; quote a value that starts with !");
    Anchor anchor = {.nodes = -reader->nodes};
    if (event->data.scalar.anchor)
        TRY(text_format(reader->pool, &anchor.name, error, "%s", event->data.scalar.anchor));
    TRY(count_nodes(reader, 1, error));
    node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    TRY(event->type == YAML_SCALAR_EVENT ? read_scalar(reader, node, error)
                                         : read_items(reader, depth + 1, node, error));
    if (!anchor.name)
        return OTIS_OK;
    REQUIRE_AT(reader->anchors.size < MOST_ANCHORS * (int64_t)sizeof anchor, node->line, error,
               "the file is over the limit of %d anchors", MOST_ANCHORS);
    anchor.node = *node;
    anchor.nodes += reader->nodes;
    return buffer_append(&reader->anchors, &anchor, sizeof anchor, error);
}

/* Editors and templates leave a --- at either end, so empty documents do not count. */
otis_code yaml_to_tree(const Buffer *bytes, Pool *pool, YamlNode *root, otis_error *error) {
    TRY(refuse_hard_spaces(bytes, error));
    SCOPED(reader_free) Reader reader = {.bytes = bytes, .pool = pool};
    if (!yaml_parser_initialize(&reader.parser))
        return ERROR(error, OTIS_FAILED, "out of memory");
    yaml_parser_set_input_string(&reader.parser, bytes->size > 0 ? bytes->data : "", bytes->size);
    *root = (YamlNode){.line = 1};
    while (reader.event.type != YAML_STREAM_END_EVENT) {
        bool starts = reader.event.type == YAML_DOCUMENT_START_EVENT;
        TRY(advance(&reader, error));
        YamlNode document = {0};
        if (starts)
            TRY(read_node(&reader, 0, &document, error));
        if (document.kind == NODE_NULL)
            continue;
        REQUIRE_AT(root->kind == NODE_NULL, document.line, error,
                   "a second document starts here; remove the --- before it");
        *root = document;
    }
    return OTIS_OK;
}

#endif
