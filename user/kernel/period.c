#include "user/kernel/period.h"

#include <math.h>

#define SPREAD 0.16
#define CANDIDATES 96
#define GOLDEN_RATIO 0.6180339887
#define MOST_PHASES_PER_TICK 16
#define MOST_TICKS_COMPARED 64

bool period_can_suit(uint64_t period_ns, uint64_t phase_ns)
{
    return phase_ns * MOST_PHASES_PER_TICK >= period_ns;
}

/* Ticks cover a phase evenly if no few of them add up to nearly a whole number of phases. */
static double evenness(double phases_per_tick)
{
    double worst = 1, ticks = MIN(MOST_TICKS_COMPARED, sqrt(1000 / phases_per_tick));
    for (int count = 1; count <= ticks; count++) {
        double phases = count * phases_per_tick;
        if (phases >= 0.5)
            worst = MIN(worst, count * fabs(phases - round(phases)));
    }
    return worst;
}

uint64_t period_choose(uint64_t period_ns, uint64_t phase_ns, unsigned turn)
{
    double best = 0, best_evenness = -1;
    for (unsigned at = 0; at < (period_can_suit(period_ns, phase_ns) ? CANDIDATES : 1); at++) {
        double shift = fmod(GOLDEN_RATIO * (turn + at + 1), 1) - 0.5;
        double candidate = (double)period_ns * (1 + SPREAD * shift);
        double score = phase_ns ? evenness(candidate / (double)phase_ns) : 0;
        if (score > best_evenness) {
            best = candidate;
            best_evenness = score;
        }
    }
    return (uint64_t)best;
}
