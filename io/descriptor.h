/* Whole reads and writes at an offset. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* On failure these leave errno set; a read past the end gives ENODATA. */
bool descriptor_read(int descriptor, void *bytes, int64_t size, int64_t offset);
bool descriptor_write(int descriptor, const void *bytes, int64_t size, int64_t offset);

/* For SCOPED. Accepts -1. */
void descriptor_close(const int *descriptor);
