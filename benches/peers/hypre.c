/* hypre's conjugate gradients with one PFMG cycle as the preconditioner, on one MPI rank.
 *
 *     hypre RAP RELAX SWEEPS SKIP
 *
 * RAP is 0 for Galerkin coarse operators and 1 for the cheaper non-Galerkin ones. RELAX is 1 for
 * weighted Jacobi and 2 for symmetric red-black Gauss-Seidel. SKIP is 1 to skip the smoothing of
 * some levels. PFMG breaks down on small singular regions, so one cell is pinned in each
 * sealed region but the largest, which converges faster without. Pinning, and filling hypre's
 * matrix and vectors, are not timed. */
#include <HYPRE_struct_ls.h>
#include <mpi.h>

#include "regular.h"

static int rap, relax, sweeps, skip;
static HYPRE_Int lower[3], upper[3];
static HYPRE_StructGrid grid;
static HYPRE_StructStencil stencil;
static HYPRE_StructMatrix matrix;
static HYPRE_StructVector rhs, answer;
static HYPRE_StructSolver cg, pfmg;

static void tear_down(void) {
    HYPRE_StructPCGDestroy(cg), HYPRE_StructPFMGDestroy(pfmg);
    HYPRE_StructVectorDestroy(rhs), HYPRE_StructVectorDestroy(answer);
    HYPRE_StructMatrixDestroy(matrix), HYPRE_StructStencilDestroy(stencil);
    HYPRE_StructGridDestroy(grid);
}

/* Symmetric storage: the diagonal, then the lower neighbour along each axis. */
static void fill_matrix(const struct system *a, int rank) {
    const long strides[] = {0, 1, a->size[0], a->size[0] * a->size[1]};
    double *values = malloc(8 * (size_t)a->rows);
    HYPRE_StructMatrixCreate(MPI_COMM_WORLD, grid, stencil, &matrix);
    HYPRE_StructMatrixSetSymmetric(matrix, 1);
    HYPRE_StructMatrixInitialize(matrix);
    for (HYPRE_Int entry = 0; entry <= rank; entry++) {
        for (long row = 0; row < a->rows; row++) {
            /* A cell that is not fluid gets a row of the identity. */
            values[row] = entry == 0 && a->starts[row] == a->starts[row + 1];
            for (int64_t n = a->starts[row]; n < a->starts[row + 1]; n++) {
                if (a->columns[n] == row - strides[entry] && (!entry || a->size[entry - 1] > 1)) {
                    values[row] = a->values[n];
                }
            }
        }
        if (entry == 0) {
            pin_regions(a, values, 1);
        }
        HYPRE_StructMatrixSetBoxValues(matrix, lower, upper, 1, &entry, values);
    }
    HYPRE_StructMatrixAssemble(matrix);
    free(values);
}

static HYPRE_StructVector new_vector(void) {
    HYPRE_StructVector vector;
    HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid, &vector);
    HYPRE_StructVectorInitialize(vector);
    HYPRE_StructVectorAssemble(vector);
    return vector;
}

static const char *set_up(const struct system *a, double *seconds) {
    if (a->size[0] == 0 || strchr(a->sides, 'p')) {
        return "it needs a grid with no periodic side";
    }
    if (cg) {
        tear_down();
    }
    const int rank = a->size[2] > 1 ? 3 : 2;
    HYPRE_StructStencilCreate(rank, rank + 1, &stencil);
    for (int entry = 0; entry <= rank; entry++) {
        HYPRE_Int offset[] = {-(entry == 1), -(entry == 2), -(entry == 3)};
        HYPRE_StructStencilSetElement(stencil, entry, offset);
    }
    for (int axis = 0; axis < 3; axis++) {
        upper[axis] = (HYPRE_Int)a->size[axis] - 1;
    }
    HYPRE_StructGridCreate(MPI_COMM_WORLD, rank, &grid);
    HYPRE_StructGridSetExtents(grid, lower, upper);
    HYPRE_StructGridAssemble(grid);
    fill_matrix(a, rank);
    rhs = new_vector(), answer = new_vector();

    double start = begin_set_up();
    HYPRE_StructPFMGCreate(MPI_COMM_WORLD, &pfmg);
    HYPRE_StructPFMGSetMaxIter(pfmg, 1);
    HYPRE_StructPFMGSetTol(pfmg, 0);
    HYPRE_StructPFMGSetZeroGuess(pfmg);
    HYPRE_StructPFMGSetRAPType(pfmg, rap);
    HYPRE_StructPFMGSetRelaxType(pfmg, relax);
    HYPRE_StructPFMGSetNumPreRelax(pfmg, sweeps);
    HYPRE_StructPFMGSetNumPostRelax(pfmg, sweeps);
    HYPRE_StructPFMGSetSkipRelax(pfmg, skip);
    HYPRE_StructPCGCreate(MPI_COMM_WORLD, &cg);
    HYPRE_StructPCGSetTwoNorm(cg, 1);
    HYPRE_StructPCGSetPrecond(cg, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, pfmg);
    HYPRE_StructPCGSetup(cg, matrix, rhs, answer);
    *seconds = now() - start;
    return NULL;
}

static long solve(const struct system *a, const double *b, double *x, double tolerance, long most,
                  double *seconds) {
    (void)a;
    HYPRE_Int iterations = 0;
    HYPRE_StructVectorSetBoxValues(rhs, lower, upper, (double *)b);
    HYPRE_StructVectorSetBoxValues(answer, lower, upper, x);
    HYPRE_StructPCGSetTol(cg, tolerance);
    HYPRE_StructPCGSetMaxIter(cg, (HYPRE_Int)most);
    double start = now();
    HYPRE_StructPCGSolve(cg, matrix, rhs, answer);
    *seconds = now() - start;
    /* Missing the tolerance is for the harness to find. */
    HYPRE_ClearAllErrors();
    HYPRE_StructPCGGetNumIterations(cg, &iterations);
    HYPRE_StructVectorGetBoxValues(answer, lower, upper, x);
    return iterations;
}

int main(int count, char **arguments) {
    if (count != 5) {
        fputs("usage: hypre RAP RELAX SWEEPS SKIP\n", stderr);
        return 2;
    }
    rap = atoi(arguments[1]), relax = atoi(arguments[2]);
    sweeps = atoi(arguments[3]), skip = atoi(arguments[4]);
    /* One rank needs no Open MPI daemon and no network. */
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    MPI_Init(&count, &arguments);
    HYPRE_Init();
    char description[160];
    snprintf(description, sizeof description, "hypre %s, PFMG-CG, %s, %s V(%d,%d)%s",
             HYPRE_RELEASE_VERSION, rap ? "non-Galerkin" : "Galerkin",
             relax == 2 ? "red-black" : "Jacobi", sweeps, sweeps, skip ? ", skipping" : "");
    serve(description);
    HYPRE_Finalize();
    return MPI_Finalize();
}
