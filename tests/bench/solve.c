/* solve DSRECIPE: finds the random recipes that take the solver longest, and gives their CPU time as whole processes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "../unit/random_recipe.h"
#include "base/arena.h"
#include "base/path.h"
#include "base/process.h"
#include "base/scratch.h"
#include "base/write.h"
#include "solve/solve.h"

enum { RECIPES = 10000, FINALISTS = 20, RUNS = 21, TARGET_MILLISECONDS = 100 };

typedef struct {
    unsigned seed;
    double seconds;
} Timing;

static int slowest_first(const void *a, const void *b)
{
    double left = ((const Timing *)a)->seconds, right = ((const Timing *)b)->seconds;
    return (left < right) - (left > right);
}

static void must(bool worked, const Error *err)
{
    if (!worked) {
        fprintf(stderr, "%s\n", err->message);
        exit(2);
    }
}

static const char *recipe_of(const Catalog *catalog, unsigned seed)
{
    random_seed(seed);
    return random_recipe(catalog);
}

static double solver_seconds(const Catalog *catalog, unsigned seed)
{
    ArenaMark mark = arena_mark();
    Error err;
    const Recipe *recipe = recipe_parse(recipe_of(catalog, seed), "recipe.yaml", catalog, &err);
    must(recipe, &err);
    clock_t start = clock();
    solve(recipe, (Hints){0}, &(Stack){0}, &(Conflict){0});
    arena_release(mark);
    return (double)(clock() - start) / CLOCKS_PER_SEC;
}

static double children_seconds(void)
{
    struct rusage used;
    getrusage(RUSAGE_CHILDREN, &used);
    return (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

static double median_milliseconds(Strings argv)
{
    Timing runs[RUNS];
    for (size_t i = 0; i < RUNS; i++) {
        Error err;
        double start = children_seconds();
        must(process_run(&(Process){.argv = argv}, &err), &err);
        runs[i].seconds = children_seconds() - start;
    }
    qsort(runs, RUNS, sizeof *runs, slowest_first);
    return runs[RUNS / 2].seconds * 1000;
}

int main(int argc, char **argv)
{
    Error err = {.message = "usage: solve DSRECIPE"};
    must(argc == 2, &err);
    const Catalog *catalog = catalog_load(NULL, &err);
    SCRATCH folder = scratch_make(&err);
    must(catalog && folder, &err);

    static Timing timings[RECIPES];
    for (unsigned seed = 0; seed < RECIPES; seed++)
        timings[seed] = (Timing){seed, solver_seconds(catalog, seed)};
    qsort(timings, RECIPES, sizeof *timings, slowest_first);

    const char *path = path_join(folder, "recipe.yaml"), *slowest = "";
    Strings command = STRINGS(argv[1], "solve", "-f", path);
    double worst = 0;
    for (size_t i = 0; i < FINALISTS; i++) {
        const char *text = recipe_of(catalog, timings[i].seed);
        must(file_write(path, text, 0600, &err), &err);
        double milliseconds = median_milliseconds(command);
        if (milliseconds > worst) {
            worst = milliseconds;
            slowest = text;
        }
    }
    must(file_write(path, "", 0600, &err), &err);
    printf("the slowest of %d recipes:\n%s\n", RECIPES, slowest);
    printf("an empty recipe %4.0f ms of CPU\n", median_milliseconds(command));
    printf("the slowest     %4.0f ms of CPU (target: %d ms)\n", worst, TARGET_MILLISECONDS);
    return 0;
}
