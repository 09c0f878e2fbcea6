/*
 * Calls MPI as fast as it can, and times each round. Usage: rapid pingpong|allreduce SECONDS
 * [DELAY] For the first DELAY seconds each round is slow, so that its call sites turn hot only
 * later. Prints the median round, and the share of the time that went into rounds of over twice
 * that.
 */
#include "tests/programs/truth.h"

#include <string.h>

#define BUCKET_NS 4
#define BUCKETS 16384
#define ROUNDS_PER_CHECK 1024

static long counts[BUCKETS];
static double sums[BUCKETS];

__attribute__((noinline)) static void exchange(int is_pingpong, double *value)
{
    if (!is_pingpong) {
        MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    } else if (truth.rank == 0) {
        MPI_Send(value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(value, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
    sink = *value;
}

static void print_rounds(long rounds, double seconds)
{
    int median = 0;
    for (long before = counts[0]; 2 * before < rounds;)
        before += counts[++median];
    double stolen_s = 0;
    for (int bucket = 2 * median + 1; bucket < BUCKETS; bucket++)
        stolen_s += sums[bucket];
    printf("{\"rounds\": %ld, \"seconds\": %.6f, \"median_ns\": %.1f, \"stolen\": %.6f}\n", rounds,
           seconds, 1e9 * sums[median] / (double)counts[median], stolen_s / seconds);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    int is_pingpong = !strcmp(argv[1], "pingpong");
    double seconds = strtod(argv[2], NULL), delay = argc > 3 ? strtod(argv[3], NULL) : 0, done = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &truth.rank);
    for (int slow = (int)(delay * 100); slow > 0; slow--) {
        WORK(0.01);
        exchange(is_pingpong, &done);
    }
    long rounds = 0;
    double began = now(), last = began;
    while (!done) {
        done = truth.rank == 0 && rounds % ROUNDS_PER_CHECK == 0 && last - began >= seconds;
        exchange(is_pingpong, &done);
        double time = now();
        long bucket = (long)((time - last) * 1e9 / BUCKET_NS);
        counts[bucket < BUCKETS ? bucket : BUCKETS - 1]++;
        sums[bucket < BUCKETS ? bucket : BUCKETS - 1] += time - last;
        last = time;
        rounds++;
    }
    if (truth.rank == 0)
        print_rounds(rounds, last - began);
    MPI_Finalize();
    return 0;
}
