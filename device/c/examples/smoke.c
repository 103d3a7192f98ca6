// Drives the engine as an app would, and checks what it gives back. With an argument, it also
// writes the last frame there as a PPM picture.

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "eddylab.h"

enum { WIDTH = 48, HEIGHT = 64, STRIDE = 4 * WIDTH + 16, RED = 0, GREEN = 1, BLUE = 2 };

static uint8_t pixels[HEIGHT * STRIDE];

#define CHECK(condition)                                                                 \
    if (!(condition)) {                                                                  \
        fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, eddylab_last_error()); \
        exit(1);                                                                         \
    }

static uint8_t *at(int x, int y) { return &pixels[y * STRIDE + 4 * x]; }

// The middle of the red smoke along x (0) or y (1), as a share of the picture.
static double middle(int axis) {
    double sum = 0, moment = 0;
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            int red = at(x, y)[RED] > at(x, y)[GREEN] ? at(x, y)[RED] : 0;
            sum += red;
            moment += red * (axis == 0 ? (x + 0.5) / WIDTH : (y + 0.5) / HEIGHT);
        }
    }
    return moment / sum;
}

static void run(EddylabSmoke *smoke, int frames) {
    for (int frame = 0; frame < frames; frame++) {
        CHECK(eddylab_step(smoke) == 0);
    }
    CHECK(eddylab_read_rgba8(smoke, pixels, sizeof pixels, STRIDE) == 0);
}

// The threads of this process, on Linux.
static int threads(void) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && (task = readdir(tasks));) {
        count += task->d_name[0] != '.';
    }
    if (tasks) {
        closedir(tasks);
    }
    return count;
}

// A finger that moves as far in half the time drags the smoke twice as fast.
static void check_time_step(void) {
    static float velocity[2 * WIDTH * HEIGHT];
    float speeds[2];
    for (int n = 0; n < 2; n++) {
        EddylabSmoke *smoke = eddylab_create(WIDTH, HEIGHT, NULL, 4, 1);
        CHECK(eddylab_set_time_step(smoke, n ? 1.0f / 60 : 1.0f / 30) == 0);
        CHECK(eddylab_touch(smoke, 0.25f, 0.25f, 0.02f, 0.015f, 0.1f, 0, 0, 0) == 0);
        CHECK(eddylab_step(smoke) == 0);
        CHECK(eddylab_read_velocity(smoke, velocity, 2 * WIDTH * HEIGHT) == 0);
        float *under = &velocity[2 * (HEIGHT / 4 * WIDTH + WIDTH / 4)];
        // The projection takes about half of the finger's 28.8 cells a second along each axis.
        speeds[n] = under[0];
        CHECK(under[0] > 8 * (n + 1) && under[0] < 20 * (n + 1) && fabsf(under[1] / under[0] - 1) < 0.1f);
        CHECK(eddylab_set_time_step(smoke, 0) == 2 && eddylab_set_time_step(smoke, NAN) == 2);
        CHECK(eddylab_read_velocity(smoke, velocity, WIDTH * HEIGHT) == 2);
        eddylab_destroy(smoke);
    }
    CHECK(fabsf(speeds[1] / speeds[0] - 2) < 1e-3f);
}

// Under a row of air, a source along the floor gives a pressure that falls by 1 in each row.
static void check_pressure(void) {
    enum { CELLS = WIDTH * HEIGHT };
    static uint8_t cells[CELLS];
    static float rhs[CELLS], pressure[CELLS];
    for (int x = 0; x < WIDTH; x++) {
        rhs[x] = 1;
        cells[CELLS - WIDTH + x] = 2;
    }
    EddylabPressure *solver = eddylab_pressure_create(WIDTH, HEIGHT, 1, NULL, 1);
    float residual = 1;
    CHECK(eddylab_pressure_set_cells(solver, cells, CELLS) == 0);
    CHECK(eddylab_pressure_solve(solver, rhs, pressure, CELLS, 50, 1e-4f, &residual) == 0 && residual <= 1e-4f);
    for (int n = 0; n < CELLS; n++) {
        CHECK(fabsf(pressure[n] - (HEIGHT - 1 - n / WIDTH)) < 0.05f);
    }
    // It starts from the caller's guess.
    CHECK(eddylab_pressure_solve(solver, rhs, pressure, CELLS, 1, 0, &residual) == 0 && residual < 2e-4f);
    rhs[7] = NAN;
    CHECK(eddylab_pressure_solve(solver, rhs, pressure, CELLS, 1, 0, NULL) == 2 && strstr(eddylab_last_error(), "rhs[7]"));
    cells[3] = 9;
    CHECK(eddylab_pressure_set_cells(solver, cells, CELLS) == 2);
    CHECK(eddylab_pressure_create(WIDTH, HEIGHT, 1, "mgpcg+advected", 1) == NULL);
    eddylab_pressure_destroy(solver);
}

int main(int count, char **arguments) {
    int threads_before = threads();
    EddylabSmoke *smoke = eddylab_create(WIDTH, HEIGHT, NULL, 4, 1);
    CHECK(smoke != NULL);

    // A picture comes back the right way up: blue above, green below.
    const uint8_t picture[] = {0, 0, 255, 255, 0, 255, 0, 255};
    CHECK(eddylab_set_image(smoke, picture, 1, 2, 4) == 0);
    run(smoke, 0);
    CHECK(at(9, 0)[BLUE] == 255 && at(9, HEIGHT - 1)[GREEN] == 255 && at(9, 0)[3] == 255);

    // Smoke is heavy, so what a finger adds to an empty box sinks.
    const uint8_t black[] = {0, 0, 0, 255}, mask[] = {0, 0, 0, 0, 0, 0, 0, 1};
    CHECK(eddylab_set_image(smoke, black, 1, 1, 4) == 0);
    CHECK(eddylab_set_mask(smoke, mask, 2, 4, 2) == 0);
    CHECK(eddylab_touch(smoke, 0.3f, 0.2f, 0, 0, 0.1f, 30, 0, 0) == 0);
    run(smoke, 1);
    CHECK(fabs(middle(0) - 0.3) < 0.02 && fabs(middle(1) - 0.2) < 0.02);
    CHECK(at(WIDTH - 1, HEIGHT - 1)[BLUE] > 0 && at(0, HEIGHT - 1)[BLUE] == 0);
    run(smoke, 40);
    double x = middle(0);
    CHECK(middle(1) > 0.25);

    // On its side, the phone pours the smoke to the right.
    CHECK(eddylab_tilt(smoke, 3, 0) == 0);
    run(smoke, 40);
    CHECK(middle(0) > x + 0.1);
    CHECK(threads() == threads_before);

    // A line that is far thinner than a cell keeps the smoke on its side.
    uint8_t line[1000] = {[507] = 1};
    CHECK(eddylab_set_image(smoke, black, 1, 1, 4) == 0);
    CHECK(eddylab_set_mask(smoke, line, sizeof line, 1, sizeof line) == 0);
    CHECK(eddylab_touch(smoke, 0.3f, 0.5f, 0.1f, 0, 0.3f, 30, 0, 0) == 0);
    run(smoke, 20);
    CHECK(middle(0) < 0.5);
    for (int n = 0; n < WIDTH * HEIGHT; n++) {
        CHECK(n % WIDTH <= WIDTH / 2 || at(n % WIDTH, n / WIDTH)[RED] == 0);
    }

    // A solver that blows the flow up ends in a failed step.
    EddylabSmoke *unstable = eddylab_create(32, 32, "jacobi+extrapolated", 2, 1);
    int status = eddylab_touch(unstable, 0.4f, 0.3f, 0, 0, 0.2f, 30, 0, 0);
    for (int frame = 0; frame < 2000 && status == 0; frame++) {
        status = eddylab_step(unstable);
    }
    CHECK(status == 1 && strstr(eddylab_last_error(), "blew up"));
    eddylab_destroy(unstable);

    check_time_step();
    check_pressure();

    // Mistakes are refused, and explained.
    CHECK(eddylab_create(WIDTH, HEIGHT, "jacobbi", 4, 1) == NULL);
    CHECK(strstr(eddylab_last_error(), "did you mean `jacobi`"));
    CHECK(eddylab_create(0, HEIGHT, NULL, 4, 1) == NULL);
    CHECK(eddylab_create(100000, 100000, NULL, 4, 1) == NULL);
    CHECK(eddylab_step(NULL) == 2);
    CHECK(eddylab_set_mask(smoke, &line[507], 1, 1, 1) == 2);
    CHECK(eddylab_touch(smoke, NAN, 0, 0, 0, 0.1f, 1, 1, 1) == 2);
    CHECK(eddylab_tilt(smoke, INFINITY, 0) == 2);
    CHECK(eddylab_set_image(smoke, picture, 2, 1, 4) == 2);
    CHECK(eddylab_set_image(smoke, NULL, 1, 1, 4) == 2);
    CHECK(eddylab_read_rgba8(smoke, pixels, 100, STRIDE) == 2);
    eddylab_destroy(smoke);
    eddylab_destroy(NULL);

    if (count > 1) {
        FILE *file = fopen(arguments[1], "wb");
        CHECK(file != NULL);
        fprintf(file, "P6 %d %d 255\n", WIDTH, HEIGHT);
        for (int n = 0; n < WIDTH * HEIGHT; n++) {
            fwrite(at(n % WIDTH, n / WIDTH), 1, 3, file);
        }
        CHECK(fclose(file) == 0);
    }
    printf("the smoke is at %.3f, %.3f\n", middle(0), middle(1));
    return 0;
}
