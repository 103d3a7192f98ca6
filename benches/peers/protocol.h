/* The solver's side of eddylab's protocol (docs/outside-solvers.md), for little-endian machines.
 * An adapter defines `set_up` and `solve`, and calls `serve`. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct system {
    long rows, entries;
    long size[3]; /* Zeros for a matrix with no grid. */
    double spacing[3];
    char sides[7];
    int is_plain_box;
    int64_t *starts, *columns;
    double *values;
};

/* Returns why the solver does not apply, or NULL. */
static const char *set_up(const struct system *a, double *seconds);
/* Improves x, and returns the iterations taken. */
static long solve(const struct system *a, const double *b, double *x, double tolerance, long most,
                  double *seconds);

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* A line of /proc/self/status, in bytes. */
static double status_bytes(const char *format) {
    char line[256];
    double kilobytes = 0;
    FILE *file = fopen("/proc/self/status", "r");
    while (file && fgets(line, sizeof line, file) && sscanf(line, format, &kilobytes) != 1) {
    }
    return file && fclose(file) == 0 ? 1024 * kilobytes : 0;
}

static double resident_bytes;

/* The time. If PEAK_FILE is set, the memory that is taken from here on is written to that file
 * after each solve. */
static inline double begin_set_up(void) {
    FILE *file = getenv("PEAK_FILE") ? fopen("/proc/self/clear_refs", "w") : NULL;
    if (file) {
        fputs("5", file), fclose(file);
        resident_bytes = status_bytes("VmRSS: %lf");
    }
    return now();
}

static void write_peak(void) {
    FILE *file = getenv("PEAK_FILE") ? fopen(getenv("PEAK_FILE"), "w") : NULL;
    if (file) {
        fprintf(file, "%.0f", status_bytes("VmHWM: %lf") - resident_bytes), fclose(file);
    }
}

/* Reads `count` values of 8 bytes into `old`, which it resizes. */
static void *receive(void *old, long count) {
    void *values = realloc(old, 8 * (size_t)(count + 1));
    if (!values || fread(values, 8, (size_t)count, stdin) != (size_t)count) {
        fputs("out of memory, or the request is cut short\n", stderr);
        exit(1);
    }
    return values;
}

static void serve(const char *description) {
    static struct system a;
    double *b = NULL, *x = NULL, tolerance, seconds = 0;
    long most;
    char line[512];
    printf("eddylab-solver 1 %s\n", description);
    while (fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
        if (sscanf(line, "setup %ld %ld %ld %ld %ld %lf %lf %lf %6s %d", &a.rows, &a.entries,
                   a.size, a.size + 1, a.size + 2, a.spacing, a.spacing + 1, a.spacing + 2, a.sides,
                   &a.is_plain_box) == 10) {
            a.starts = (int64_t *)receive(a.starts, a.rows + 1);
            a.columns = (int64_t *)receive(a.columns, a.entries);
            a.values = (double *)receive(a.values, a.entries);
            const char *refusal = set_up(&a, &seconds);
            if (refusal) {
                printf("refuse %s\n", refusal);
            } else {
                printf("ok %.9e\n", seconds);
            }
        } else if (sscanf(line, "solve %lf %ld", &tolerance, &most) == 2) {
            b = (double *)receive(b, a.rows);
            x = (double *)receive(x, a.rows);
            long iterations = solve(&a, b, x, tolerance, most, &seconds);
            write_peak();
            printf("ok %.9e %ld\n", seconds, iterations);
            fwrite(x, 8, (size_t)a.rows, stdout);
        } else {
            puts("error unknown request");
        }
    }
}
