#include "aggregator/analysis/partners.h"

#include <math.h>

#define LEAST_EXAMINED_S 0.005

static void portion_add(Portion *portion, double seconds, uint64_t via)
{
    portion->seconds += seconds;
    if (seconds > portion->largest_s) {
        portion->largest_s = seconds;
        portion->via = via;
    }
}

void examination_add(Examination *examination, const Usage *usage, Part part, int culprit)
{
    FOR_EACH (const Tally, tally, usage->examined) {
        Wait wait = wait_of(tally);
        if (wait.part != part || (culprit != NO_RANK && wait.culprit != culprit))
            continue;
        if (tally->kind == KIND(EXAMINED)) {
            examination->for_causes_s += wait.seconds;
            examination->for_partner_s += seconds_of(tally->count);
        } else if (tally->kind == KIND(SERVED)) {
            portion_add(&examination->served, wait.seconds, tally->via);
            portion_add(&examination->asked, seconds_of(tally->count), tally->via);
        } else {
            portion_add(tally->kind == KIND(RELAYED) ? &examination->relayed
                                                     : &examination->overtaken,
                        wait.seconds, tally->via);
        }
    }
}

double portion_share(const Portion *portion, double examined_s)
{
    return examined_s >= LEAST_EXAMINED_S ? MIN(1, portion->seconds / examined_s) : NAN;
}
