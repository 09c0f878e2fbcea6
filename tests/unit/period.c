/* The ticks of a four-second job must spread evenly over any steady phase. */
#include "tests/support/suites.h"

#include "user/kernel/period.h"

#define PERIOD_NS 10300000
#define TICKS 388

START_TEST(ticks_measure_a_share_of_any_phase_closely)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < 300; trial++) {
        /* Every other phase is a simple fraction of the period, the worst for aliasing. */
        uint64_t phase = trial % 2 ? (uint64_t)g_rand_int_range(random, 2000000, 60000000)
                                   : (uint64_t)PERIOD_NS * g_rand_int_range(random, 1, 5) /
                                         g_rand_int_range(random, 1, 5);
        uint64_t period = period_choose(PERIOD_NS, phase, trial), inside = 0;
        for (uint64_t tick = 0; tick < TICKS; tick++)
            inside += tick * period % phase < phase * 2 / 5;
        ASSERT_NEAR((double)period / PERIOD_NS, 1, 0.081);
        ASSERT_NEAR((double)inside / TICKS, 0.4, 0.025);
    }
}
END_TEST

TEST_CASE(unit, period)
{
    tcase_add_test(cases, ticks_measure_a_share_of_any_phase_closely);
}
