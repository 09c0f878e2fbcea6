#include "tests/support/generator.h"

#include <math.h>

#define MAX_SEGMENTS 4

/*
 * One exchange, in which rank `late` holds the other up if it does EXTRA before. `me` and `other`
 * are ranks in `comm`, and `n` counts doubles. Those with no EXTRA take `cost` seconds themselves.
 */
static const struct {
    const char *name, *problem, *code;
} patterns[] = {
    {"barrier", "wait_at_barrier", "EXTRA; MPI_Barrier(comm);"},
    {"allreduce", "wait_at_nxn", "EXTRA; MPI_Allreduce(out, in, n, MPI_DOUBLE, MPI_SUM, comm);"},
    {"allgather", "wait_at_nxn",
     "EXTRA; MPI_Allgather(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, comm);"},
    {"started allreduce", "wait_at_nxn",
     "EXTRA; MPI_Iallreduce(out, in, n, MPI_DOUBLE, MPI_MAX, comm, r); MPI_Wait(r, s);"},
    {"receive", "late_sender",
     "EXTRA; if (is_late) MPI_Send(out, n, MPI_DOUBLE, other, 1, comm);"
     "else MPI_Recv(in, n, MPI_DOUBLE, other, 1, comm, s);"},
    {"wildcard receive", "late_sender",
     "EXTRA; if (is_late) MPI_Send(out, n, MPI_DOUBLE, other, 2, comm);"
     "else MPI_Recv(in, n, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, s);"},
    {"sendrecv", "late_sender",
     "EXTRA; MPI_Sendrecv(out, n, MPI_DOUBLE, other, 3, in, n, MPI_DOUBLE, other, 3, comm, s);"},
    {"halo", "late_sender",
     "MPI_Irecv(in, n, MPI_DOUBLE, other, 4, comm, r); EXTRA;"
     "MPI_Isend(out, n, MPI_DOUBLE, other, 4, comm, r + 1); MPI_Waitall(2, r, s);"},
    {"persistent", "late_sender",
     "if (!step) { MPI_Recv_init(in, n, MPI_DOUBLE, other, 5, comm, r);"
     "MPI_Send_init(out, n, MPI_DOUBLE, other, 5, comm, r + 1); }"
     "EXTRA; MPI_Startall(2, r); MPI_Waitall(2, r, s);"},
    {"synchronous send", "late_receiver",
     "EXTRA; if (is_late) MPI_Recv(in, n, MPI_DOUBLE, other, 6, comm, s);"
     "else MPI_Ssend(out, n, MPI_DOUBLE, other, 6, comm);"},
    {"order", "wrong_order",
     "if (is_late) { MPI_Send(out, 4, MPI_DOUBLE, other, 7, comm); EXTRA;"
     "MPI_Send(out, n, MPI_DOUBLE, other, 8, comm); }"
     "else { MPI_Recv(in, n, MPI_DOUBLE, other, 8, comm, s);\n"
     "MPI_Recv(in, 4, MPI_DOUBLE, other, 7, comm, s); }"},
    {"broadcast", "late_broadcast",
     "EXTRA; MPI_Bcast(in, n, MPI_DOUBLE, is_late ? me : other, comm);"},
    {"scatter", "late_broadcast",
     "EXTRA; MPI_Scatter(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, is_late ? me : other, comm);"},
    {"reduce", "early_reduce",
     "EXTRA; MPI_Reduce(out, in, n, MPI_DOUBLE, MPI_SUM, is_late ? other : me, comm);"},
    {"gather", "early_reduce",
     "EXTRA; MPI_Gather(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, is_late ? other : me, comm);"},
    {"scan", "early_scan", "EXTRA; MPI_Scan(out, in, n, MPI_DOUBLE, MPI_SUM, comms[late]);"},
    {"fence", "rma_wait",
     "if (!step) { MPI_Win_allocate(8 * n, 8, MPI_INFO_NULL, comm, &memory, w); MPI_Win_fence(0, "
     "*w); }\n"
     "EXTRA; MPI_Put(out, n, MPI_DOUBLE, other, 0, n, MPI_DOUBLE, *w); MPI_Win_fence(0, *w);"
     "if (step == STEPS - 1) MPI_Win_free(w);"},
    {"polling", "polling",
     "EXTRA; if (is_late) MPI_Send(out, n, MPI_DOUBLE, other, 9, comm);"
     "else { MPI_Irecv(in, n, MPI_DOUBLE, other, 9, comm, r);"
     "for (int done = 0; !done;) MPI_Test(r, &done, s); }"},
    {"small messages", "small_messages",
     "for (int at = 0; at < cost * 2e6; at++) "
     "MPI_Sendrecv(out, 1, MPI_DOUBLE, other, 10, in, 1, MPI_DOUBLE, other, 10, comm, s);"},
    {"large messages", "large_transfers",
     "for (int at = 0; at < cost * 4e3; at++) "
     "MPI_Sendrecv(out, LARGE, MPI_DOUBLE, other, 11, in, LARGE, MPI_DOUBLE, other, 11, comm, s);"},
};
#define WAITING_PATTERNS (G_N_ELEMENTS(patterns) - 2)

static const char prologue[] = "#include \"tests/programs/truth.h\"\n"
                               "#define FUNCTION __attribute__((noipa)) static\n"
                               "#define LARGE (1 << 18)\n"
                               "static double out[LARGE], in[LARGE];\n"
                               "static MPI_Comm comms[3];\n"
                               "static void *memory;\n";

static const char epilogue[] = "int main(int argc, char **argv) {\n"
                               "  MPI_Init(&argc, &argv);\n"
                               "  MPI_Comm_rank(MPI_COMM_WORLD, &truth.rank);\n"
                               "  comms[0] = MPI_COMM_WORLD;\n"
                               "  MPI_Comm_split(MPI_COMM_WORLD, 0, -truth.rank, &comms[1]);\n"
                               "  MPI_Comm_dup(comms[1], &comms[2]);\n"
                               "  for (int step = 0; step < STEPS; step++) one_step(step);\n"
                               "  return MPI_Finalize();\n"
                               "}\n";

static double log_uniform(GRand *random, double low, double high)
{
    return exp(g_rand_double_range(random, log(low), log(high)));
}

/* Some common work and an exchange. `extra_s` is the planted problem's time in each step. */
static void add_segment(GString *source, GRand *random, int number, double common_s, double extra_s,
                        Program *worst)
{
    int choices = extra_s ? G_N_ELEMENTS(patterns) : WAITING_PATTERNS;
    int pattern = g_rand_int_range(random, 0, choices), late = g_rand_int_range(random, 0, 2);
    bool waits = pattern < (int)WAITING_PATTERNS;
    /* The extra time is in a function of its own, or in one that every rank runs. */
    bool shared = g_rand_int_range(random, 0, 3) == 0;
    const char *cause = shared ? "work" : "refine";
    int comm = g_rand_int_range(random, 0, 3), doubles = (int)log_uniform(random, 1, 1000);
    g_string_append_printf(source,
                           "FUNCTION void work_%1$d(double seconds) { WORK(seconds); }\n"
                           "FUNCTION void refine_%1$d(double seconds) { WORK(seconds); }\n"
                           "#undef EXTRA\n#define EXTRA if (is_late && cost) %2$s_%1$d(cost)\n"
                           "FUNCTION void exchange_%1$d(int step) {\n"
                           "  static MPI_Request r[2]; static MPI_Win w[1]; MPI_Status s[2]; "
                           "MPI_Comm comm = comms[%3$d];\n"
                           "  int late = %4$d, is_late = truth.rank == late, n = %5$d, me, other; "
                           "double cost = %6$g;\n"
                           "  MPI_Comm_rank(comm, &me); other = 1 - me; work_%1$d(%7$g);\n"
                           "  %8$s\n  sink = 1;\n}\n",
                           number, cause, comm, late, doubles, extra_s, common_s,
                           patterns[pattern].code);
    if (!worst)
        return;
    worst->pattern = patterns[pattern].name;
    worst->problem = patterns[pattern].problem;
    worst->culprit = late;
    worst->function = g_strdup_printf("exchange_%d", number);
    worst->cause = waits ? g_strdup_printf("%s_%d", cause, number) : NULL;
}

Program program_generate(guint32 seed, bool clean, double seconds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Program program = {.step_s = log_uniform(random, 0.004, 0.2)};
    int segments = g_rand_int_range(random, 1, MAX_SEGMENTS + 1);
    int worst = g_rand_int_range(random, 0, segments),
        second = g_rand_int_range(random, 0, segments);
    double worst_s = clean ? 0 : program.step_s * g_rand_double_range(random, 0.2, 0.5);
    /* Both ranks lose what messages cost, so the second problem may count double. */
    double second_s = second == worst ? 0 : worst_s * g_rand_double_range(random, 0.15, 0.3);
    program.problems = (worst_s > 0) + (second_s > 0);
    GString *source = g_string_new(prologue);
    g_string_append_printf(source, "#define STEPS %d\n", (int)ceil(seconds / program.step_s));
    for (int at = 0; at < segments; at++)
        add_segment(source, random, at, (program.step_s - worst_s - second_s) / segments,
                    at == worst    ? worst_s
                    : at == second ? second_s
                                   : 0,
                    at == worst && !clean ? &program : NULL);
    g_string_append(source, "FUNCTION void one_step(int step) {\n");
    for (int at = 0; at < segments; at++)
        g_string_append_printf(source, "  exchange_%d(step);\n", at);
    g_string_append_printf(source, "}\n%s", epilogue);
    program.source = g_string_free(source, FALSE);
    return program;
}

void program_clear(Program *program)
{
    g_free(program->source);
    g_free(program->function);
    g_free(program->cause);
}
