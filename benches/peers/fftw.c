/* FFTW's cosine transform along every axis of a closed box, a division, and the transform back.
 * Planning is the set-up. The arrays are FFTW's own, aligned, and the divisors are tabulated. */
#include <fftw3.h>
#include <math.h>

#include "protocol.h"

static fftw_plan forward, backward;
static double *cells, *modes, *gains;

static const char *set_up(const struct system *a, double *seconds) {
    if (!a->is_plain_box || strcmp(a->sides, "cccccc") != 0) {
        return "it needs a closed box with no mask or weights";
    }
    if (forward) {
        fftw_destroy_plan(forward), fftw_destroy_plan(backward);
        fftw_free(cells), fftw_free(modes), fftw_free(gains);
    }
    double start = now();
    const int rank = a->size[2] > 1 ? 3 : 2;
    const int extents[] = {(int)a->size[2], (int)a->size[1], (int)a->size[0]};
    const fftw_r2r_kind to[] = {FFTW_REDFT10, FFTW_REDFT10, FFTW_REDFT10};
    const fftw_r2r_kind back[] = {FFTW_REDFT01, FFTW_REDFT01, FFTW_REDFT01};
    const unsigned flags = FFTW_PATIENT | FFTW_DESTROY_INPUT;
    const size_t count = (size_t)a->rows;
    cells = fftw_alloc_real(count), modes = fftw_alloc_real(count), gains = fftw_alloc_real(count);
    fftw_set_timelimit(15);
    forward = fftw_plan_r2r(rank, extents + 3 - rank, cells, modes, to, flags);
    backward = fftw_plan_r2r(rank, extents + 3 - rank, modes, cells, back, flags);
    for (long n = 0; n < a->rows; n++) {
        double eigenvalue = 0;
        for (long axis = 0, rest = n; axis < rank; rest /= a->size[axis++]) {
            double angle = M_PI * (double)(rest % a->size[axis]) / (double)(2 * a->size[axis]);
            eigenvalue += pow(2 * sin(angle) / a->spacing[axis], 2);
        }
        gains[n] = n ? 1 / (eigenvalue * (double)(a->rows << rank)) : 0;
    }
    *seconds = now() - start;
    return NULL;
}

static long solve(const struct system *a, const double *b, double *x, double tolerance, long most,
                  double *seconds) {
    (void)tolerance, (void)most;
    memcpy(cells, b, 8 * (size_t)a->rows);
    double start = now();
    fftw_execute(forward);
    for (long n = 0; n < a->rows; n++) {
        modes[n] *= gains[n];
    }
    fftw_execute(backward);
    *seconds = now() - start;
    memcpy(x, cells, 8 * (size_t)a->rows);
    return 1;
}

int main(void) {
    char description[128];
    snprintf(description, sizeof description, "%s, DCT-II and DCT-III, FFTW_PATIENT for up to 15 s",
             fftw_version);
    serve(description);
    return 0;
}
