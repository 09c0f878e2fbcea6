/* Preloaded beside Caliper, which starts only when something calls it. */
#include <dlfcn.h>
#include <stddef.h>

__attribute__((constructor)) static void start(void)
{
    void (*initialise)(void) = (void (*)(void))dlsym(dlopen(NULL, RTLD_NOW), "cali_init");
    if (initialise)
        initialise();
}
