#include "aggregator/analysis/publish.h"

#include "aggregator/analysis/delays.h"
#include "aggregator/analysis/naming.h"
#include "aggregator/analysis/partners.h"
#include "aggregator/analysis/profile.h"

#include <math.h>

/* A rank counts among those that wait for another if it spends this share of its time on that. */
#define NOTABLE_WAIT 0.01

typedef struct {
    const Analysis *analysis;
    Facts *facts;
    GHashTable *waiters; /* sets of ranks, by the part and the late rank */
    int64_t losses;
} Publisher;

static double line_of(const Wire__Place *place)
{
    return place->line ? (double)place->line : NAN;
}

static gpointer wait_key(Wait wait)
{
    return GUINT_TO_POINTER((guint)wait.part << SUMMARY_RANK_BITS | (guint)wait.culprit);
}

static void count_waiters(Publisher *publisher)
{
    FOR_EACH_VALUE (const Usage, usage, publisher->analysis->usages)
        for (guint at = 0; at < usage->waits->len; at++) {
            Wait wait = g_array_index(usage->waits, Wait, at);
            GHashTable *ranks = g_hash_table_lookup(publisher->waiters, wait_key(wait));
            if (!ranks)
                g_hash_table_insert(publisher->waiters, wait_key(wait),
                                    ranks = g_hash_table_new(NULL, NULL));
            if (wait.seconds >= NOTABLE_WAIT * usage->rank->elapsed_s ||
                usage->episode_s[wait.part])
                g_hash_table_add(ranks, usage->rank);
        }
}

static char *call_in_words(const Publisher *publisher, const Portion *portion)
{
    const Wire__Place *place = summary_place(publisher->analysis->summary, portion->via);
    return place ? activity_name(place) : NULL;
}

/* `at_site` has examined the waits of all ranks. */
static void publish_loss(Publisher *publisher, const Usage *usage, Part part,
                         const Examination *at_site)
{
    Wait longest = {0};
    Examination own = {0};
    int64_t loss = ++publisher->losses;
    for (guint at = 0; at < usage->waits->len; at++) {
        Wait wait = g_array_index(usage->waits, Wait, at);
        if (wait.part != part)
            continue;
        longest = wait.seconds > longest.seconds ? wait : longest;
        FACTS_RUN(publisher->facts, "INSERT INTO waits VALUES (?, ?, ?)", "lid", loss, wait.culprit,
                  wait.seconds);
    }
    examination_add(&own, usage, part, NO_RANK);
    /* A worker waits for its turn in one call, and for its answer in another. */
    Examination for_culprit = {0};
    FOR_EACH (const Usage, other, usage->rank->usages)
        for (Part kind = PART_LATE_SEND; longest.seconds > 0 && kind <= PART_LATE_RECEIVE; kind++)
            examination_add(&for_culprit, other, kind, longest.culprit);
    GHashTable *waiters =
        longest.seconds > 0 ? g_hash_table_lookup(publisher->waiters, wait_key(longest)) : NULL;
    g_autofree char *held_at = call_in_words(publisher, &own.relayed);
    g_autofree char *served_at =
        call_in_words(publisher, at_site->served.via ? &at_site->served : &for_culprit.served);
    g_autofree char *early_at = call_in_words(publisher, &own.overtaken);
    FACTS_RUN(
        publisher->facts,
        "INSERT INTO site_parts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, -1), ?, ?, ?, ?, "
        "?, ?, ?)",
        "llisdddddidsddsds", loss, usage->site->place->id, usage->rank->number, part_names[part],
        usage->parts[part].seconds, usage->parts[part].variance, usage->measured_s[part],
        usage->episode_s[part], usage->episode_span_s,
        waiters ? (int)g_hash_table_size(waiters) : -1,
        portion_share(&own.relayed, own.for_causes_s), held_at,
        portion_share(&at_site->served, at_site->for_partner_s),
        fmax(portion_share(&at_site->asked, at_site->for_partner_s),
             portion_share(&for_culprit.asked, for_culprit.for_partner_s)),
        served_at, portion_share(&own.overtaken, own.for_partner_s), early_at);
}

static void publish_delays(const Publisher *publisher, const Site *site, GHashTable *profile)
{
    const Analysis *analysis = publisher->analysis;
    const Delay *delays = (const Delay *)(void *)site->delays->data;
    for (const Delay *delay = delays; delay && delay < delays + site->delays->len; delay++) {
        gpointer key = activity_key(delay->place);
        const Function *whole = g_hash_table_lookup(profile, key);
        g_autofree char *function = function_name(delay->place);
        g_autofree char *place = place_name(delay->place);
        double function_s = 0, total_s = 0;
        for (const Delay *other = delays; other < delays + site->delays->len; other++)
            if (other->part == delay->part && other->key == delay->key)
                function_s += other->seconds;
        FOR_EACH (const Usage, usage, site->usages)
            total_s += usage->parts[delay->part].seconds;
        FACTS_RUN(publisher->facts,
                  "INSERT INTO delays VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
                  "?, ?, ?)",
                  "lsidilsssdsddddddd", site->place->id, part_names[delay->part], delay->waited_for,
                  delay->waited_s, delay->culprit, delay->place->id, call_name(delay->place),
                  function, file_name(delay->place->path), line_of(delay->place), place,
                  delay->seconds, function_s / total_s, delay->extra_s, delay->blocked_share,
                  delay->offset_share, function_moving_share(whole, analysis),
                  whole->caused_s / (analysis->elapsed_s * g_hash_table_size(analysis->ranks)));
    }
}

static void publish_site(Publisher *publisher, const Site *site)
{
    const Wire__Place *place = site->place;
    g_autofree char *name = place_name(place);
    FACTS_RUN(publisher->facts, "INSERT INTO sites VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", "lssssdsdd",
              place->id, call_name(place), place->role, known(place->function),
              file_name(place->path), line_of(place), name, site_typical_s(site),
              site_mean_bytes(site));
    for (Part part = 0; part < PARTS; part++) {
        Examination examination = {0};
        FOR_EACH (const Usage, usage, site->usages)
            examination_add(&examination, usage, part, NO_RANK);
        FOR_EACH (const Usage, usage, site->usages)
            if (usage->parts[part].seconds > 0)
                publish_loss(publisher, usage, part, &examination);
    }
}

void analysis_publish(const Analysis *analysis, GHashTable *profile, Facts *facts)
{
    g_autoptr(GHashTable) waiters =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    Publisher publisher = {analysis, facts, waiters};
    const Efficiency *efficiency = &analysis->efficiency;
    count_waiters(&publisher);
    FACTS_RUN(facts, "BEGIN", "");
    facts_clear(facts);
    FACTS_RUN(facts, "INSERT INTO job VALUES (?, ?, ?, ?, ?, ?, ?)", "idddddd",
              g_hash_table_size(analysis->ranks), analysis->elapsed_s, efficiency->parallel,
              efficiency->load_balance, efficiency->communication, analysis->phases.count,
              analysis->phases.median_s);
    FOR_EACH_VALUE (const Site, site, analysis->sites) {
        if (site->seconds > 0)
            publish_site(&publisher, site);
        if (profile)
            publish_delays(&publisher, site, profile);
    }
    FACTS_RUN(facts, "COMMIT", "");
}
