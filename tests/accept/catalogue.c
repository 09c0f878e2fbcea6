/* Every entry of the catalogue and every near miss, on both MPIs. */
#include "tests/support/planted.h"

START_TEST(problem_is_found_with_its_line_and_cause)
{
    assert_entry_is_found(&catalogue[_i / 2], _i, 4, true);
}
END_TEST

START_TEST(near_miss_is_quiet)
{
    assert_near_miss_is_quiet(&catalogue[_i / 2], _i);
}
END_TEST

TEST_CASE(accept, whole_catalogue)
{
    int with_near_miss = 0;
    while (!catalogue[with_near_miss].variant)
        with_near_miss++;
    tcase_add_loop_test(cases, problem_is_found_with_its_line_and_cause, 0, 2 * ENTRIES);
    tcase_add_loop_test(cases, near_miss_is_quiet, 0, 2 * with_near_miss);
}
