/* Partial and semi-relaxed problems, the other losses, TLB and the Gaussian closed form, through
 * the public API: against the audit, which has naive sums and GLPK, and against known answers. */
#include <math.h>
#include <string.h>

#include "framework/driver/audit.h"
#include "tests/support/numbers.h"

static Pool pool;

static otis_settings settings_for(const char *metric, double alpha) {
    otis_settings settings = otis_default_settings();
    settings.metric = metric;
    settings.alpha = alpha;
    settings.use = OTIS_USE_FEATURES;
    settings.threads = 1;
    return settings;
}

/* The value, which the audit has passed. */
static double audited(otis_space x, otis_space y, const otis_settings *settings) {
    Answer answer = {0};
    SCOPED(otis_plans_free) otis_plans plans;
    assert_ok(otis_pairwise(&x, 1, &y, 1, settings, &answer.value, NULL, &plans, &scratch_error));
    answer.plan = (Plan){plans.offsets[1], (Entry *)numbers_new(&pool, 2 * plans.offsets[1])};
    for (int64_t k = 0; k < answer.plan.count; k++)
        answer.plan.entries[k] =
            (Entry){(int32_t)plans.row[k], (int32_t)plans.col[k], plans.mass[k]};
    Finding finding;
    assert_ok(audit_answer(&x, &y, settings, answer, NULL, &finding, &scratch_error));
    assert_string_equal(finding.fault.message, "");
    Answer wrong = answer;
    wrong.value = 1.01 * answer.value;
    if (answer.value > 1e-3 && answer.value < 1e3) {
        assert_ok(audit_answer(&x, &y, settings, wrong, NULL, &finding, &scratch_error));
        assert_string_not_equal(finding.fault.message, "");
    }
    return answer.value;
}

/* Connected: a tree and a few more edges. The first nodes of a tree are a subtree. */
static otis_space draw_graph(Random *random, int64_t size, int64_t extra) {
    int64_t *edges = (int64_t *)numbers_new(&pool, 2 * (size + extra));
    int64_t count = size > 1 ? size - 1 + extra : 0;
    for (int64_t k = 0; k < count; k++) {
        edges[2 * k] = k < size - 1 ? k + 1 : 1 + random_below(random, size - 1);
        edges[2 * k + 1] = random_below(random, edges[2 * k]);
    }
    return (otis_space){size, .edges = edges, .edge_count = count};
}

/* A graph, a cloud or an asymmetric matrix, in these units. Any weights sum to 1 or more. */
static otis_space draw_space(Random *random, int64_t most, double unit) {
    int64_t size = 1 + random_below(random, most);
    int64_t kind = random_below(random, 3);
    otis_space space =
        kind == 0 && unit == 1 ? draw_graph(random, size, size / 4) : (otis_space){.size = size};
    double *reals = numbers_normal(&pool, random, size * (size + 2));
    for (int64_t k = 0; k < size * (size + 2); k++)
        reals[k] = fabs(reals[k]) * unit;
    space.features = reals + size * size;
    space.coords = reals;
    space.feature_dim = space.coord_dim = 2;
    space.structure = kind == 2 ? reals : NULL;
    double *weights = numbers_new(&pool, size);
    for (int64_t i = 0; i < size; i++)
        weights[i] = i == 0 ? 1 : random_uniform(random) * (double)random_below(random, 6);
    space.weights = random_below(random, 2) ? weights : NULL;
    return space;
}

TEST(every_variant_passes_the_audit) {
    const double masses[] = {0, 0, 1, 0.6, 1e-9};
    const double units[] = {1, 1, 1, 1, 1e-120, 1e140, 1};
    for (int seed = 0; seed < 900; seed++) {
        Random random = random_stream(seed, 1);
        otis_settings settings = settings_for("fgw", seed / 15 % 3 / 2.0);
        settings.mass = masses[seed % 5];
        settings.semi_relaxed = seed % 5 == 1;
        settings.loss = seed % 3;
        otis_space x = draw_space(&random, 14, units[seed % 7]);
        otis_space y = draw_space(&random, 14, units[seed % 7]);
        double value = audited(x, y, &settings);
        assert_true(value >= 0);
        if (!settings.semi_relaxed && settings.loss != OTIS_LOSS_KL)
            assert_true(audited(y, x, &settings) == value);
        pool_free(&pool);
    }
}

TEST(tlb_is_a_lower_bound) {
    for (int seed = 0; seed < 450; seed++) {
        Random random = random_stream(seed, 2);
        otis_settings settings = settings_for("tlb", seed % 2 ? 1 : 0.7);
        settings.loss = seed % 3;
        otis_space x = draw_space(&random, seed < 444 ? 9 : 100, 1);
        otis_space y = draw_space(&random, seed < 444 ? 9 : 100, 1);
        double bound = audited(x, y, &settings);
        settings.metric = "fgw";
        settings.starts = 10;
        double value;
        assert_ok(otis_pairwise(&x, 1, &y, 1, &settings, &value, NULL, NULL, &scratch_error));
        assert_true(bound >= 0 && bound <= value * (1 + 1e-12));
        pool_free(&pool);
    }
}

TEST(gaussians_with_and_without_full_rank) {
    otis_settings settings = settings_for("gaussian", 0);
    for (int seed = 0; seed < 200; seed++) {
        Random random = random_stream(seed, 3);
        otis_space pair[2];
        for (int side = 0; side < 2; side++) {
            pair[side] = draw_space(&random, 12, 1);
            pair[side].feature_dim = 1 + seed % 9;
            pair[side].features = numbers_normal(&pool, &random, 9 * pair[side].size);
        }
        assert_true(audited(pair[0], pair[1], &settings) == audited(pair[1], pair[0], &settings));
    }
    /* (1 - 13)^2 + (1 - 3)^2 */
    otis_space x = {2, .features = (double[]){0, 2}, .feature_dim = 1};
    otis_space y = {2, .features = (double[]){10, 16}, .feature_dim = 1};
    assert_close(audited(x, y, &settings), 148, 1e-14);
}

TEST(two_blocks_against_the_identity) {
    otis_settings settings = settings_for("gw", 1);
    settings.semi_relaxed = true;
    otis_space blocks = {4,
                         .structure = (double[]){1, 1, 0, 0, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 1, 1}};
    assert_true(audited(blocks, (otis_space){2, .structure = (double[]){1, 0, 0, 1}}, &settings) ==
                0);
}

TEST(uneven_blocks_against_their_quotient) {
    for (int seed = 0; seed < 120; seed++) {
        Random random = random_stream(seed, 4);
        int64_t count = 2 + seed % 7;
        int64_t size = count + random_below(&random, 40);
        double *quotient = numbers_new(&pool, count * count);
        for (int64_t k = 0; k < count * count; k++)
            quotient[k] = seed % 2 ? (double)random_below(&random, 3) : k % (count + 1) == 0;
        int64_t block[50];
        for (int64_t i = 0; i < size; i++)
            block[i] = random_below(&random, 1 + random_below(&random, count));
        double *matrix = numbers_new(&pool, size * size);
        for (int64_t k = 0; k < size * size; k++)
            matrix[k] = quotient[block[k / size] * count + block[k % size]];
        otis_settings settings = settings_for("gw", 1);
        settings.semi_relaxed = true;
        settings.loss = seed % 3;
        assert_true(audited((otis_space){size, .structure = matrix},
                            (otis_space){count, .structure = quotient}, &settings) == 0);
    }
}

/* The graph on the first nodes. */
static otis_space induced(otis_space graph, int64_t size) {
    int64_t *edges = (int64_t *)numbers_new(&pool, 2 * graph.edge_count);
    int64_t count = 0;
    for (int64_t k = 0; k < graph.edge_count; k++) {
        edges[2 * count] = graph.edges[2 * k];
        edges[2 * count + 1] = graph.edges[2 * k + 1];
        count += graph.edges[2 * k] < size;
    }
    return (otis_space){size, .edges = edges, .edge_count = count};
}

TEST(a_part_is_found_in_the_whole) {
    for (int seed = 0; seed < 300; seed++) {
        Random random = random_stream(seed, 5);
        otis_settings settings = settings_for("gw", 1);
        int64_t size = 6 + random_below(&random, 45);
        otis_space whole = draw_graph(&random, size, seed % 3 == 1 ? size / 2 : 0);
        otis_space part = induced(whole, 3 + random_below(&random, size - 2));
        settings.structure = seed % 3 == 1 ? OTIS_STRUCTURE_ADJACENCY : OTIS_STRUCTURE_DEFAULT;
        if (seed % 3 == 2) {
            whole = (otis_space){size, .coords = numbers_normal(&pool, &random, 2 * size),
                                 .coord_dim = 2};
            part = (otis_space){part.size, .coords = whole.coords, .coord_dim = 2};
        }
        settings.semi_relaxed = seed % 2;
        settings.mass = seed % 2 ? 0 : (double)part.size / (double)size;
        double value = audited(numbers_renumber(&pool, &random, part),
                               numbers_renumber(&pool, &random, whole), &settings);
        assert_true(value < 1e-24);
        pool_free(&pool);
    }
}

static void assert_not_run(otis_settings settings, const char *words) {
    otis_space space = {2, .features = (double[]){0, 1}, .feature_dim = 1,
                        .structure = (double[]){0, -1, 1, 0}};
    double value;
    assert_int_equal(
        otis_pairwise(&space, 1, NULL, 0, &settings, &value, NULL, NULL, &scratch_error),
        OTIS_BAD_INPUT);
    assert_non_null(strstr(scratch_error.message, words));
}

TEST(what_makes_no_sense_is_refused) {
    otis_settings settings = settings_for("gw", 1);
    settings.mass = 1.001;
    assert_not_run(settings, "sum to only 1");
    settings.semi_relaxed = true;
    assert_not_run(settings, "cannot go with --semi-relaxed");
    settings.mass = 0;
    settings.metric = "tlb";
    assert_not_run(settings, "--semi-relaxed is for");
    settings = settings_for("gw", 1);
    settings.loss = OTIS_LOSS_KL;
    assert_not_run(settings, "structure[0, 1] is -1");
    settings.metric = "w";
    assert_not_run(settings, "--loss compares structures");
    settings = settings_for("gaussian", 0);
    settings.cost = OTIS_COST_COSINE;
    assert_not_run(settings, "--cost sqeuclidean");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_variant_passes_the_audit),
        cmocka_unit_test(tlb_is_a_lower_bound),
        cmocka_unit_test(gaussians_with_and_without_full_rank),
        cmocka_unit_test(two_blocks_against_the_identity),
        cmocka_unit_test(uneven_blocks_against_their_quotient),
        cmocka_unit_test(a_part_is_found_in_the_whole),
        cmocka_unit_test(what_makes_no_sense_is_refused),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pool_free(&pool);
    return failures;
}
