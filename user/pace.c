#include "user/pace.h"

#include "user/clock.h"

#define USUAL_STEP_NS (3 * NS_PER_S)
#define LONGEST_STEP_NS (5 * NS_PER_S)
#define FIRST_REPORT_NS (350 * NS_PER_MS)
#define END_OF_START_NS (BUDGET_START_NS - 30 * NS_PER_MS)

/* A change is reported twice: when its cause may show, and when that should be sure. */
#define EARLY_REPORT_NS (1150 * NS_PER_MS)
#define EARLY_REPORTS 2
#define LEAST_ONSET_GAP_NS (1500 * NS_PER_MS)

void pace_restart(Pace *pace)
{
    pace->busy_since_ns = now_ns();
    pace->early_reports = EARLY_REPORTS + 1;
}

uint64_t pace_next_step_ns(Pace *pace, const Budget *budget)
{
    uint64_t age = now_ns() - pace->busy_since_ns;
    uint64_t wait = age < FIRST_REPORT_NS
                        ? MAX(FIRST_STEP_NS, 3 * age / 2)
                        : CLAMP(age / 20, MIN(2 * age, USUAL_STEP_NS), LONGEST_STEP_NS);
    if (age < END_OF_START_NS - FIRST_STEP_NS)
        wait = MIN(wait, END_OF_START_NS - age);
    if (pace->early_reports)
        wait = MIN(wait, EARLY_REPORT_NS);
    /* With a smaller budget the agent's own work must shrink too. */
    wait = (uint64_t)((double)wait * CLAMP(0.005 / budget->share, 1, 10));
    pace->step_due_ns = now_ns() + wait;
    return wait;
}

bool pace_take_report(Pace *pace)
{
    if (now_ns() - MAX(pace->busy_since_ns, pace->reported_ns) < FIRST_REPORT_NS)
        return false;
    pace->reported_ns = now_ns();
    pace->early_reports -= pace->early_reports > 0;
    return true;
}

bool pace_is_starting(const Pace *pace)
{
    return now_ns() - pace->busy_since_ns < BUDGET_START_NS;
}

bool pace_take_onset(Pace *pace, const Budget *budget)
{
    uint64_t now = now_ns();
    /* In debt, as after many false alarms, the regular reports must do. */
    if (now - pace->onset_ns < LEAST_ONSET_GAP_NS ||
        budget_credit_ns(budget) < -(int64_t)(budget->share * NS_PER_S))
        return false;
    pace->onset_ns = now;
    pace->early_reports = EARLY_REPORTS + (pace->step_due_ns < now + EARLY_REPORT_NS / 4);
    return true;
}

bool pace_step_is_late(const Pace *pace)
{
    return pace->step_due_ns > now_ns() + EARLY_REPORT_NS;
}
