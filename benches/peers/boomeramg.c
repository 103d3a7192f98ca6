/* hypre's conjugate gradients with one BoomerAMG cycle as the preconditioner, on one MPI rank.
 *
 *     boomeramg THRESHOLD AGGRESSIVE INTERPOLATION
 *
 * THRESHOLD is that of strong connections. AGGRESSIVE is the number of levels that are coarsened
 * aggressively, and INTERPOLATION is theirs: 4 for multipass, or 7 for two-stage extended+e. The rest
 * is HMIS coarsening, extended+i interpolation of four entries, and one Gauss-Seidel sweep each way.
 * Filling hypre's matrix and vectors is not timed. */
#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <mpi.h>

#include "regular.h"

static double threshold, *values;
static int aggressive, interpolation, *numbers;
static struct regular regular;
static HYPRE_IJMatrix entries;
static HYPRE_IJVector vectors[2];
static HYPRE_ParCSRMatrix matrix;
static HYPRE_ParVector objects[2];
static HYPRE_Solver cg, amg;

static void tear_down(void) {
    HYPRE_ParCSRPCGDestroy(cg), HYPRE_BoomerAMGDestroy(amg), HYPRE_IJMatrixDestroy(entries);
    HYPRE_IJVectorDestroy(vectors[0]), HYPRE_IJVectorDestroy(vectors[1]);
    free(numbers), free(values);
}

static void fill(void) {
    const int rows = regular.rows;
    int *lengths = malloc(sizeof(int) * (size_t)rows), *none = calloc((size_t)rows, sizeof(int));
    numbers = malloc(sizeof(int) * (size_t)rows), values = calloc((size_t)rows, 8);
    for (int row = 0; row < rows; row++) {
        numbers[row] = row, lengths[row] = regular.starts[row + 1] - regular.starts[row];
    }
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, 0, rows - 1, 0, rows - 1, &entries);
    HYPRE_IJMatrixSetObjectType(entries, HYPRE_PARCSR);
    HYPRE_IJMatrixSetDiagOffdSizes(entries, lengths, none);
    HYPRE_IJMatrixInitialize(entries);
    HYPRE_IJMatrixSetValues(entries, rows, lengths, numbers, regular.columns, regular.values);
    HYPRE_IJMatrixAssemble(entries);
    HYPRE_IJMatrixGetObject(entries, (void **)&matrix);
    for (int n = 0; n < 2; n++) {
        HYPRE_IJVectorCreate(MPI_COMM_WORLD, 0, rows - 1, vectors + n);
        HYPRE_IJVectorSetObjectType(vectors[n], HYPRE_PARCSR);
        HYPRE_IJVectorInitialize(vectors[n]);
        HYPRE_IJVectorSetValues(vectors[n], rows, numbers, values);
        HYPRE_IJVectorAssemble(vectors[n]);
        HYPRE_IJVectorGetObject(vectors[n], (void **)(objects + n));
    }
    free(lengths), free(none);
}

static const char *set_up(const struct system *a, double *seconds) {
    if (cg) {
        tear_down();
    }
    make_regular(a, &regular);
    fill();
    double start = begin_set_up();
    HYPRE_BoomerAMGCreate(&amg);
    HYPRE_BoomerAMGSetMaxIter(amg, 1);
    HYPRE_BoomerAMGSetTol(amg, 0);
    HYPRE_BoomerAMGSetStrongThreshold(amg, threshold);
    HYPRE_BoomerAMGSetAggNumLevels(amg, aggressive);
    HYPRE_BoomerAMGSetAggInterpType(amg, interpolation);
    HYPRE_BoomerAMGSetAggPMaxElmts(amg, 4);
    HYPRE_BoomerAMGSetKeepTranspose(amg, 1);
    HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &cg);
    HYPRE_ParCSRPCGSetTwoNorm(cg, 1);
    HYPRE_ParCSRPCGSetPrecond(cg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);
    HYPRE_ParCSRPCGSetup(cg, matrix, objects[0], objects[1]);
    *seconds = now() - start;
    return NULL;
}

static long solve(const struct system *a, const double *b, double *x, double tolerance, long most,
                  double *seconds) {
    (void)a;
    for (int n = 0; n < 2; n++) {
        for (int row = 0; row < regular.rows; row++) {
            values[row] = (n ? x : b)[regular.kept[row]];
        }
        HYPRE_IJVectorSetValues(vectors[n], regular.rows, numbers, values);
    }
    HYPRE_Int iterations = 0;
    HYPRE_ParCSRPCGSetTol(cg, tolerance);
    HYPRE_ParCSRPCGSetMaxIter(cg, (HYPRE_Int)most);
    double start = now();
    HYPRE_ParCSRPCGSolve(cg, matrix, objects[0], objects[1]);
    *seconds = now() - start;
    /* Missing the tolerance is for the harness to find. */
    HYPRE_ClearAllErrors();
    HYPRE_ParCSRPCGGetNumIterations(cg, &iterations);
    HYPRE_IJVectorGetValues(vectors[1], regular.rows, numbers, values);
    for (int row = 0; row < regular.rows; row++) {
        x[regular.kept[row]] = values[row];
    }
    return iterations;
}

int main(int count, char **arguments) {
    if (count != 4) {
        fputs("usage: boomeramg THRESHOLD AGGRESSIVE INTERPOLATION\n", stderr);
        return 2;
    }
    threshold = atof(arguments[1]);
    aggressive = atoi(arguments[2]), interpolation = atoi(arguments[3]);
    /* One rank needs no network. */
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
    MPI_Init(&count, &arguments);
    HYPRE_Initialize();
    char description[160];
    snprintf(description, sizeof description, "hypre %s, BoomerAMG-CG, threshold %g, %s",
             HYPRE_RELEASE_VERSION, threshold,
             !aggressive          ? "no aggressive coarsening"
             : interpolation == 4 ? "aggressive with multipass"
                                  : "aggressive with extended+e");
    serve(description);
    HYPRE_Finalize();
    return MPI_Finalize();
}
