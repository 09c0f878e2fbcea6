#include "tools/report/json_values.h"

#include "aggregator/analysis/naming.h"
#include "kb/engine/wording.h"

#include <math.h>

json_t *as_number(double value)
{
    return isfinite(value) ? json_real(round(value * 1e9) / 1e9) : json_null();
}

json_t *as_whole(double value)
{
    return isfinite(value) && fabs(value) < 1e18 ? json_integer(llround(value)) : json_null();
}

json_t *as_text(const char *value)
{
    g_autofree char *valid = value && *value ? g_utf8_make_valid(value, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

static json_t *line(uint32_t value)
{
    return value ? json_integer(value) : json_null();
}

json_t *as_ranks(const GArray *numbers)
{
    g_autofree char *ranges = words_ranks(numbers);
    return as_text(ranges);
}

static json_t *frames(Wire__Frame *const *list, size_t count)
{
    json_t *array = json_array();
    for (size_t at = 0; at < count; at++)
        json_array_append_new(
            array, json_pack("{so so so}", "function", as_text(list[at]->function), "file",
                             as_text(file_name(list[at]->path)), "line", line(list[at]->line)));
    return array;
}

json_t *as_site(const Wire__Place *place, const Wire__CallPath *path)
{
    if (!place)
        return json_null();
    return json_pack(
        "{so* so so so so so so so so}", "call", *place->role ? as_text(place->call) : NULL,
        "function", as_text(place->function), "file", as_text(file_name(place->path)), "line",
        line(place->line), "path", as_text(place->path), "object", as_text(place->object), "offset",
        place->offset ? as_whole((double)place->offset) : json_null(), "inlined",
        frames(place->inlined, place->n_inlined), "call_path",
        path ? frames(path->frames, path->n_frames) : json_null());
}
