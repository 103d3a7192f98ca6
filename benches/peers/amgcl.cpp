// AMGCL's conjugate gradients in f64, with one of its multigrid cycles as the preconditioner.
//
//     amgcl COARSENING-RELAXATION-PRECISION
//
// The names are in `SETTINGS`. Empty rows are left out, and sealed regions pinned.
// AMGCL's headers use this one without including it.
#include <boost/range.hpp>

#include <amgcl/adapter/crs_tuple.hpp>
#include <amgcl/amg.hpp>
#include <amgcl/backend/builtin.hpp>
#include <amgcl/coarsening/ruge_stuben.hpp>
#include <amgcl/coarsening/smoothed_aggregation.hpp>
#include <amgcl/relaxation/gauss_seidel.hpp>
#include <amgcl/relaxation/ilu0.hpp>
#include <amgcl/relaxation/spai0.hpp>
#include <amgcl/solver/cg.hpp>
#include <functional>
#include <map>
#include <memory>

#include "regular.h"

using Vector = std::vector<double>;
using Solve = std::function<long(const Vector &, Vector &, double, long)>;
static struct regular regular;
static Solve (*build)();
static Solve built;

template <class Real, class Coarsening, template <class> class Relaxation> static Solve set_up_with() {
    using Cycle = amgcl::amg<amgcl::backend::builtin<Real>, Coarsening, Relaxation>;
    const int rows = regular.rows, entries = regular.starts[rows];
    auto matrix = boost::make_tuple(rows, boost::make_iterator_range(regular.starts, regular.starts + rows + 1),
                                    boost::make_iterator_range(regular.columns, regular.columns + entries),
                                    boost::make_iterator_range(regular.values, regular.values + entries));
    auto cycle = std::make_shared<Cycle>(matrix);
    auto cg = std::make_shared<amgcl::solver::cg<amgcl::backend::builtin<double>>>(rows);
    return [=](const Vector &b, Vector &x, double tolerance, long most) {
        cg->prm.tol = tolerance, cg->prm.maxiter = (size_t)most;
        return (long)boost::get<0>((*cg)(matrix, *cycle, b, x));
    };
}

using Smoothed = amgcl::coarsening::smoothed_aggregation;
using Classical = amgcl::coarsening::ruge_stuben;
static const std::map<std::string, Solve (*)()> SETTINGS = {
    {"smoothed-spai0-f32", set_up_with<float, Smoothed, amgcl::relaxation::spai0>},
    {"smoothed-spai0-f64", set_up_with<double, Smoothed, amgcl::relaxation::spai0>},
    {"smoothed-gauss-seidel-f64", set_up_with<double, Smoothed, amgcl::relaxation::gauss_seidel>},
    {"smoothed-ilu0-f64", set_up_with<double, Smoothed, amgcl::relaxation::ilu0>},
    {"classical-spai0-f64", set_up_with<double, Classical, amgcl::relaxation::spai0>},
};

static const char *set_up(const struct system *a, double *seconds) {
    built = nullptr;
    make_regular(a, &regular);
    double start = begin_set_up();
    try {
        built = build();
    } catch (const std::exception &) {
        return "its set-up failed";
    }
    *seconds = now() - start;
    return NULL;
}

static long solve(const struct system *, const double *b, double *x, double tolerance, long most,
                  double *seconds) {
    static Vector rhs, answer;
    rhs.resize(regular.rows), answer.resize(regular.rows);
    for (int row = 0; row < regular.rows; row++) {
        rhs[row] = b[regular.kept[row]], answer[row] = x[regular.kept[row]];
    }
    double start = now();
    long iterations = built(rhs, answer, tolerance, most);
    *seconds = now() - start;
    for (int row = 0; row < regular.rows; row++) {
        x[regular.kept[row]] = answer[row];
    }
    return iterations;
}

int main(int count, char **arguments) {
    if (count != 2 || !SETTINGS.count(arguments[1])) {
        fputs("usage: amgcl COARSENING-RELAXATION-PRECISION\n", stderr);
        return 2;
    }
    build = SETTINGS.at(arguments[1]);
    serve((std::string("AMGCL " VERSION ", CG, ") + arguments[1]).c_str());
}
