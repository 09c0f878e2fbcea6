/* All that a report says about a job: its analysis, judged by the knowledge. */
#ifndef APA_DIAGNOSIS_H
#define APA_DIAGNOSIS_H

#include "aggregator/analysis/profile.h"
#include "aggregator/analysis/stages.h"
#include "aggregator/store/job_file.h"
#include "kb/engine/finding.h"

typedef struct {
    const JobInfo *info;
    const Summary *summary;
    Analysis *analysis;
    GPtrArray *findings; /* worst first */
    GArray *stages;
    GHashTable *profile;
    GPtrArray *critical_path; /* the Functions that take most of it, the longest first */
    GTree *not_measured;      /* why, by what */
    GHashTable *sites;        /* by the ID that findings know them by */
    double overhead;          /* as a share of the elapsed time; NaN if no rank ran */
} Diagnosis;

/* The arguments must outlive it. */
Diagnosis *diagnose(const JobInfo *info, const Summary *summary, const Knowledge *knowledge);
void diagnosis_free(Diagnosis *diagnosis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)

/* The finding's sites, the costliest at 0. */
const Site *diagnosis_site(const Diagnosis *diagnosis, const Finding *finding, guint index);

/* When the finding's ranks lost time there, or only its episodes: an array of Span. */
GArray *diagnosis_when(const Diagnosis *diagnosis, const Finding *finding, bool episodes);

/* The stage that holds most of that, or NULL. */
const Stage *diagnosis_stage(const Diagnosis *diagnosis, const Finding *finding);

/* The search's Wire__Steps: all of them, or those at the sites of a finding. */
GPtrArray *diagnosis_steps(const Diagnosis *diagnosis, const Finding *finding);

/* A call path to the function that holds `place`, or NULL. */
const Wire__CallPath *diagnosis_path_to(const Diagnosis *diagnosis, const Wire__Place *place);

double diagnosis_cost(const Diagnosis *diagnosis, Wire__Cost source);

#endif
