/* cmocka, scratch folders, random collections, and assertions on codes and messages. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/collection.h"

/* Declares a test that has no use for cmocka's state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Lists a test that runs in an empty folder of its own. */
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)
int scratch_enter(void **state);
int scratch_leave(void **state);

void scratch_write(const char *path, const char *text);
void scratch_write_bytes(const char *path, const void *bytes, int64_t size);
Buffer scratch_read(const char *path);
int scratch_count_files(void);

/* $DATA/`name`, valid until the next call. Skips the test if DATA is not set. */
const char *scratch_data_path(const char *name);

/* What the calls in the two assertions below are given as their error. */
extern otis_error scratch_error;

#define assert_ok(call) scratch_expect(call, OTIS_OK, "", __FILE__, __LINE__)
#define assert_refused(call, words) scratch_expect(call, OTIS_BAD_INPUT, words, __FILE__, __LINE__)
void scratch_expect(otis_code code, otis_code expected, const char *words, const char *file,
                    int line);

/* A few small spaces. The seed also decides which arrays they have. */
Collection scratch_collection(uint64_t seed);
void assert_same_collection(const Collection *first, const Collection *second);
