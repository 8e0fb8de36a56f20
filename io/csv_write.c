#include "io/csv_write.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "core/text.h"
#include "io/descriptor.h"
#include "io/output.h"

/* Quotes do not stop a spreadsheet from running a formula; an apostrophe before it does. */
static bool starts_formula(const char *text) {
    double number;
    char first = text[strspn(text, " \t\r\n")];
    return first && strchr("=+-@", first) && !text_to_real(text, &number);
}

/* Where the locale splits rows at semicolons or tabs, a field starts after each of those. */
otis_code csv_add_field(Buffer *table, const char *text, otis_error *error) {
    text = text ? text : "";
    bool quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
    if (quoted)
        TRY(buffer_append(table, "\"", 1, error));
    for (const char *at = text; *at; at++) {
        if ((at == text || strchr(";\t\r\n", at[-1])) && starts_formula(at + strspn(at, "\"")))
            TRY(buffer_append(table, "'", 1, error));
        TRY(buffer_append(table, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1, error));
    }
    return buffer_append(table, quoted ? "\"," : ",", 1 + quoted, error);
}

void csv_end_row(Buffer *table) {
    ((char *)table->data)[table->size - 1] = '\n';
}

otis_code csv_save(const Buffer *table, const char *path, otis_error *error) {
    SCOPED(output_free) Output output = {0};
    TRY(output_begin(path, true, &output, error));
    SCOPED(descriptor_close) int descriptor = open(output.temporary, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0 || !descriptor_write(descriptor, table->data, table->size, 0))
        return ERROR(error, OTIS_FAILED, "%s: cannot write: %s", path, strerror(errno));
    return output_commit(&output, error);
}
