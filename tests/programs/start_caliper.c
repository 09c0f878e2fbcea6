/* Caliper starts only when called. Preloaded before it, this runs after its constructors. */
#include <dlfcn.h>
#include <stddef.h>

__attribute__((constructor)) static void start(void)
{
    void (*initialise)(void) = (void (*)(void))dlsym(dlopen(NULL, RTLD_NOW), "cali_init");
    if (initialise)
        initialise();
}
