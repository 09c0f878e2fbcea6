#include "aggregator/analysis/publish.h"

#include "aggregator/analysis/delays.h"
#include "aggregator/analysis/naming.h"

#include <math.h>

/* The causes of a wait that is smaller than this share of the job are not looked for. */
#define WORTH_EXPLAINING 0.001

static double line_of(const Wire__Place *place)
{
    return place->line ? (double)place->line : NAN;
}

static void publish_delays(Facts *facts, const Analysis *analysis, const Site *site, Part part)
{
    g_autoptr(GArray) waits = site_waits(site, part);
    double total_s = 0;
    for (guint at = 0; at < waits->len; at++) {
        Wait wait = g_array_index(waits, Wait, at);
        total_s += wait.seconds;
        FACTS_RUN(facts, "INSERT INTO waits VALUES (?, ?, ?, ?)", "lsid", site->place->id,
                  part_names[part], wait.culprit, wait.seconds);
    }
    if (!(total_s > WORTH_EXPLAINING * analysis->elapsed_s * g_hash_table_size(analysis->ranks)))
        return;
    g_autoptr(GArray) delays = site_delays(analysis, site, part);
    for (guint at = 0; at < delays->len; at++) {
        const Delay *delay = &g_array_index(delays, Delay, at);
        g_autofree char *function = function_name(delay->place);
        g_autofree char *place = place_name(delay->place);
        double function_s = 0;
        for (guint other = 0; other < delays->len; other++) {
            g_autofree char *name = function_name(g_array_index(delays, Delay, other).place);
            function_s +=
                g_str_equal(name, function) ? g_array_index(delays, Delay, other).seconds : 0;
        }
        FACTS_RUN(facts, "INSERT INTO delays VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  "lsilssdsdddd", site->place->id, part_names[part], delay->culprit,
                  delay->place->id, function, file_name(delay->place->path), line_of(delay->place),
                  place, delay->seconds, function_s / total_s, delay->extra_s,
                  delay->blocked_share);
    }
}

static void publish_site(Facts *facts, const Analysis *analysis, const Site *site)
{
    const Wire__Place *place = site->place;
    g_autofree char *name = place_name(place);
    FACTS_RUN(facts, "INSERT INTO sites VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", "lssssdsdd", place->id,
              *place->call ? place->call : "an MPI call", place->role, known(place->function),
              file_name(place->path), line_of(place), name, site_typical_s(site),
              site_mean_bytes(site));
    for (Part part = 0; part < PARTS; part++) {
        FOR_EACH (const Usage, usage, site->usages)
            if (usage->parts[part].seconds > 0)
                FACTS_RUN(facts, "INSERT INTO site_parts VALUES (NULL, ?, ?, ?, ?, ?, ?)", "lisddd",
                          place->id, usage->rank->number, part_names[part],
                          usage->parts[part].seconds, usage->parts[part].variance,
                          usage->measured_s[part]);
        if (part < PART_TRANSFER)
            publish_delays(facts, analysis, site, part);
    }
}

Facts *analysis_publish(const Analysis *analysis)
{
    Facts *facts = facts_new();
    const Efficiency *efficiency = &analysis->efficiency;
    FACTS_RUN(facts, "BEGIN", "");
    FACTS_RUN(facts, "INSERT INTO job VALUES (?, ?, ?, ?, ?, ?, ?)", "idddddd",
              g_hash_table_size(analysis->ranks), analysis->elapsed_s, efficiency->parallel,
              efficiency->load_balance, efficiency->communication, analysis->phases.count,
              analysis->phases.median_s);
    FOR_EACH_VALUE (const Site, site, analysis->sites)
        if (site->seconds > 0)
            publish_site(facts, analysis, site);
    FACTS_RUN(facts, "COMMIT", "");
    return facts;
}
