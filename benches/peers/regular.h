/* Makes a singular system regular, for solvers that need that. None of it is timed. */
#include "protocol.h"

/* Doubles the diagonal of one cell in each sealed region. The right-hand side sums to zero there,
 * so the answer still solves the system as it was, with zero in that cell. */
static void pin_regions(const struct system *a, double *diagonal, int spares_largest) {
    char *seen = (char *)calloc((uint32_t)a->rows, 1);
    long *queue = (long *)malloc(sizeof(long) * (uint32_t)a->rows);
    long largest = -1, largest_size = 0;
    for (long first = 0; first < a->rows; first++) {
        if (seen[first] || a->starts[first] == a->starts[first + 1]) {
            continue;
        }
        long size = 1;
        int is_sealed = 1;
        queue[0] = first, seen[first] = 1;
        for (long next = 0; next < size; next++) {
            double sum = 0;
            for (int64_t n = a->starts[queue[next]]; n < a->starts[queue[next] + 1]; n++) {
                sum += a->values[n];
                if (!seen[a->columns[n]]) {
                    seen[a->columns[n]] = 1, queue[size++] = a->columns[n];
                }
            }
            is_sealed &= sum <= 1e-12 * diagonal[queue[next]];
        }
        if (is_sealed) {
            diagonal[queue[size / 2]] *= 2;
            if (size > largest_size) {
                largest = queue[size / 2], largest_size = size;
            }
        }
    }
    if (largest >= 0 && spares_largest) {
        diagonal[largest] /= 2;
    }
    free(seen), free(queue);
}

/* The rows that are not empty, with every sealed region pinned. `kept` has the row that each was. */
struct regular {
    int rows, *kept, *starts, *columns;
    double *values;
};

static inline void make_regular(const struct system *a, struct regular *out) {
    free(out->kept), free(out->starts), free(out->columns), free(out->values);
    const size_t rows = (size_t)a->rows, entries = (size_t)a->entries;
    int *places = (int *)malloc(sizeof(int) * rows);
    double *diagonal = (double *)calloc(rows, 8);
    out->kept = (int *)malloc(sizeof(int) * rows);
    out->starts = (int *)calloc(rows + 1, sizeof(int));
    out->columns = (int *)malloc(sizeof(int) * entries);
    out->values = (double *)malloc(8 * entries);
    out->rows = 0;
    for (int row = 0; row < a->rows; row++) {
        places[row] = out->rows;
        if (a->starts[row] < a->starts[row + 1]) {
            out->kept[out->rows++] = row;
            out->starts[out->rows] = (int)a->starts[row + 1];
        }
        for (int64_t n = a->starts[row]; n < a->starts[row + 1]; n++) {
            diagonal[row] += a->columns[n] == row ? a->values[n] : 0;
        }
    }
    pin_regions(a, diagonal, 0);
    for (int row = 0; row < a->rows; row++) {
        for (int64_t n = a->starts[row]; n < a->starts[row + 1]; n++) {
            out->columns[n] = places[a->columns[n]];
            out->values[n] = a->columns[n] == row ? diagonal[row] : a->values[n];
        }
    }
    free(places), free(diagonal);
}
